"""A process that prints one JSON line when it is ready, and one in answer to each request."""

from __future__ import annotations

import contextlib
import json
import select
import subprocess
from typing import Sequence

from gpu.bundle import Json

START_SECONDS = 180
ANSWER_SECONDS = 20


class ServerError(Exception):
    pass


class Server:
    """Starts at once, so that several can get ready side by side, and again after a crash."""

    process: subprocess.Popen[bytes]
    greeting: Json | None

    def __init__(self, command: Sequence[str], environment: dict[str, str]) -> None:
        self.command = command
        self.environment = environment
        self._start()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        try:
            self.process.wait(ANSWER_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self._close_pipes()

    def hang_up(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def ready(self) -> Json:
        """Waits until the process can take requests, and returns what it said of itself."""
        if self.process.poll() is not None and self.greeting is not None:
            self._close_pipes()
            self._start()
        if self.greeting is None:
            self.greeting = self._read(START_SECONDS)
        return self.greeting

    def ask(self, request: str) -> Json:
        self.ready()
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # the read then says how the process ended
            self.process.stdin.write(f"{request}\n".encode())
        answer = self._read(ANSWER_SECONDS)
        if "error" in answer:
            raise ServerError(answer["error"])
        return answer

    def _start(self) -> None:
        self.greeting = None
        self.process = subprocess.Popen(
            self.command,
            env={"GPUSHIM_SUMMARY": "off", **self.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def _close_pipes(self) -> None:
        assert self.process.stdout
        self.hang_up()
        self.process.stdout.close()

    def _read(self, seconds: float) -> Json:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], seconds)[0]:
            self.process.kill()
            self.process.wait()
            raise ServerError(f"no answer in {seconds} s")
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise ServerError(f"the process ended with status {self.process.wait()}")
        return dict(json.loads(line))
