"""Just enough of a WebSocket client (RFC 6455) for a gateway. A real one would use a library."""

import base64
import os
import socket
import struct
from itertools import cycle
from urllib.parse import urlsplit

from home_api import TIMEOUT, Api

TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


class WebSocket:
    def __init__(self, api: Api, path: str) -> None:
        url = urlsplit(api.url)
        self.socket = socket.create_connection((url.hostname, url.port or 80), TIMEOUT)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: {url.netloc}\r\nAuthorization: Bearer {api.token}\r\n"
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n\r\n".encode()
        )
        if b" 101 " not in self.input.readline():
            raise ConnectionError("the server did not upgrade the connection")
        while self.input.readline().strip():
            pass

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def send(self, data: bytes, kind: int = TEXT) -> None:
        size, mask = len(data), os.urandom(4)
        length = bytes([0x80 | size]) if size < 126 else struct.pack("!BH", 0x80 | 126, size)
        self.socket.sendall(bytes([0x80 | kind]) + length + mask + bytes(a ^ b for a, b in zip(data, cycle(mask))))

    def receive(self) -> bytes:
        while True:
            first, size = self.read(2)
            if size >= 126:
                size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
            kind, data = first & 0x0F, self.read(size)
            if kind == TEXT:
                return data
            if kind == PING:
                self.send(data, PONG)
            if kind == CLOSE:
                raise ConnectionError("the server closed the WebSocket")

    def read(self, size: int) -> bytes:
        data = self.input.read(size)
        if len(data) < size:
            raise ConnectionError("the line dropped")
        return data
