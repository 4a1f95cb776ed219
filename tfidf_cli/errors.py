"""The errors that a user can fix. Each message gives the cause and the next step."""


class TfidfError(Exception):
    """Base of every error that the command line reports without a traceback."""


class SettingError(TfidfError, ValueError):
    """A flag, argument or config file is wrong."""


class DataError(TfidfError, ValueError):
    """The documents cannot be read, or are unsuitable for the job."""


class MalformedLinesError(DataError):
    """Some lines of a pipe could not be read. It is raised only once all the others have been answered."""


class FileError(TfidfError, OSError):
    """A file or URL cannot be opened or written."""


class ArtifactError(TfidfError):
    """A saved vectorizer, features file or model cannot be used."""


class ClusterError(TfidfError):
    """A Dask cluster cannot be reached or used."""


class TargetError(TfidfError):
    """The data cannot support an accuracy, precision or recall that was asked for."""


def no_rows_error(labelled: bool) -> DataError:
    if labelled:
        return DataError("The data has no rows with a label. Check the file, and --label-column.")
    return DataError("The data has no rows. Check the file, and --input-format.")
