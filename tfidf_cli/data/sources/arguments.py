"""From data arguments to the sources that they stand for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from tfidf_cli.data.sources import File, HubDataset, Source
from tfidf_cli.data.sources.paths import is_archive, is_glob, is_on_hub, path_and_split
from tfidf_cli.errors import SettingError
from tfidf_cli.files import file_system_of, is_url, is_web_address
from tfidf_cli.notes import warn
from tfidf_cli.settings.schema import DataSettings


def find_sources(
    arguments: Sequence[str | Source], settings: DataSettings, locate: Callable[[str], str]
) -> list[Source]:
    """`locate` gives a path the form in which the workers can open it."""
    sources: list[Source] = []
    for argument in arguments:
        if not isinstance(argument, str):
            sources.append(argument)
        elif is_on_hub(argument):
            sources.append(HubDataset(argument, settings.split))
        else:
            path, split = path_and_split(argument)
            sources += _sources_at(path, split or settings.split, settings, locate)
    return _labelled_by_name(sources) if settings.label_from_name else sources


def _sources_at(path: str, split: str | None, settings: DataSettings, locate: Callable[[str], str]) -> list[Source]:
    if not is_glob(path) and not is_archive(path) and not _is_folder(path):
        if settings.exclude:
            warn(f"--exclude has no effect on {path}, which is not a folder, an archive or a pattern.")
        return [File(locate(path), split=split)]
    from tfidf_cli.data.sources import archives, folders, layouts, selecting

    if is_glob(path):
        matches = selecting.without_excluded(folders.matches(path), settings.exclude, path)
        inner = replace(settings, exclude=())
        return [
            source
            for match in selecting.choose_split(matches, path, split)
            for source in _sources_at(match, selecting.split_inside(match, split), inner, locate)
        ]
    folder = archives.Archive(locate(path)) if is_archive(path) else folders.open_folder(locate(path))
    return layouts.sources_in(folder, split, settings)


def _is_folder(path: str) -> bool:
    if is_web_address(path):  # a server does not say, and any page with links would pass for one
        return path.endswith("/")
    if not is_url(path):
        return os.path.isdir(path)
    with file_system_of(path) as (system, place):
        return system.isdir(place)


def _labelled_by_name(sources: Sequence[Source]) -> list[Source]:
    files = [source for source in sources if isinstance(source, File) and source.path != "-"]
    if len(files) < len(sources):
        raise SettingError("--label-from-name needs files that are named after their labels.")
    names = [file.stem_and_extension for file in files]
    stems, extensions = {stem for stem, _ in names}, {extension for _, extension in names}
    differ_only_in_extension = len(stems) == 1 and len(extensions) > 1  # as in reviews.pos and reviews.neg
    return [
        replace(file, label=extension[1:] if differ_only_in_extension else stem)
        for file, (stem, extension) in zip(files, names, strict=True)
    ]
