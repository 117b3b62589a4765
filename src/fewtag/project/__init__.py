"""A labelling project: the one object that the command, the page and the server call."""

from fewtag.project.project import Project
from fewtag.project.store.people import OWNER
from fewtag.text.records import IDENTITY

__all__ = ["IDENTITY", "OWNER", "Project"]
