"""The parameter files in forms/: each starts at a line `=== title [@ file name] [--> phrase]`."""

from dataclasses import dataclass
from pathlib import Path

EXIT_CODES = {"accepted": 0, "malformed": 1, "refused": 3}


@dataclass
class Form:
    verdict: str
    title: str
    file_name: str
    phrase: str
    text: str

    def write(self, folder, change=str.encode):
        path = folder / f"{self.verdict} {self.title}" / self.file_name
        path.parent.mkdir(parents=True)
        path.write_bytes(change(self.text))
        return path


def read_forms(verdict):
    corpus = (Path(__file__).parents[1] / "forms" / f"{verdict}.txt").read_text()
    for section in corpus.split("=== ")[1:]:
        heading, _, text = section.partition("\n")
        heading, _, phrase = heading.partition(" --> ")
        title, _, file_name = heading.partition(" @ ")
        yield Form(verdict, title, file_name or "group.prm", phrase, text)


FORMS = [form for verdict in EXIT_CODES for form in read_forms(verdict)]
