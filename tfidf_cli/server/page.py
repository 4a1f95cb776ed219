"""The page at /. It loads nothing but this server's answers, and a browser runs no script in it but its own."""

from __future__ import annotations

import base64
import hashlib
import re
from pathlib import Path

from starlette.responses import HTMLResponse


def page_response() -> HTMLResponse:
    html = Path(__file__).with_name("page.html").read_text("utf-8")
    script, style = (_hash_of_element(html, name) for name in ("script", "style"))
    policy = f"default-src 'none'; connect-src 'self'; script-src {script}; style-src {style}; frame-ancestors 'none'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def _hash_of_element(html: str, name: str) -> str:
    (content,) = re.findall(f"<{name}>(.*?)</{name}>", html, re.DOTALL)
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
