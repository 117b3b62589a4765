"""A project's SQLite database. No other package writes SQL."""

import json
from pathlib import Path

from fewtag.learning.settings import Settings
from fewtag.project.store.database import Database
from fewtag.project.store.documents import DocumentTable
from fewtag.project.store.labels import Labels
from fewtag.project.store.log import Log
from fewtag.project.store.models import ModelTable
from fewtag.project.store.people import People
from fewtag.project.store.queue import QueueTable
from fewtag.project.store.sample import SampleTable
from fewtag.project.store.terms import TermTable
from fewtag.project.store.uploads import UploadTable


class Store(Database):
    """The store is the database with its tables. Whatever changes a table runs inside `writing`."""

    def __init__(self, path: Path, create: bool = False) -> None:
        super().__init__(path, create)
        self.documents = DocumentTable(self)
        self.people = People(self)
        self.log = Log(self, self.documents, self.people)
        self.sample = SampleTable(self)
        self.terms = TermTable(self, self.sample)
        self.uploads = UploadTable(self)
        self.queue = QueueTable(self)
        self.models = ModelTable(self)

    @property
    def labels(self) -> Labels:
        """The labels are read afresh each time, since another process may have changed them."""
        return Labels(self)

    def settings(self) -> Settings:
        return Settings(**json.loads(self.get("settings")))
