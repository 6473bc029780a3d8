"""Attaching a file, which takes both the register and Anteroom."""

from collections.abc import Iterable
from dataclasses import dataclass

from .previews import Anteroom
from .register import Register, Row


@dataclass(frozen=True)
class Office:
    register: Register
    anteroom: Anteroom

    def attach(self, letter: Row, name: str, clerk: str, chunks: Iterable[bytes], size: int) -> Row | None:
        attachment = self.register.begin_attachment(letter["id"], name, clerk)
        document = self.anteroom.upload(attachment, name, letter["direction"], clerk, chunks, size)
        self.register.note_document(attachment, document)
        return self.register.attachment(attachment)
