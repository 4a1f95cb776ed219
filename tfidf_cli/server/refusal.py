"""Answers other than 200."""

from __future__ import annotations

import json
from collections.abc import Mapping

from starlette.responses import Response


class Refusal(Exception):
    """Its message goes to the client alone, and may quote the request."""

    def __init__(
        self, status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.field, self.headers = status, field, headers

    def response(self) -> Response:
        body = {"error": str(self)} | ({"field": self.field} if self.field is not None else {})
        return Response(json.dumps(body), self.status, self.headers, "application/json")


def bad_field(field: str, problem: str) -> Refusal:
    return Refusal(400, f"{field} {problem}.", field)
