"""Requests to one model at one address."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from fewtag.errors import FewtagError

KEY_VARIABLE = "FEWTAG_LLM_KEY"
_MOST_TOKENS = 2000
_NO_KEY = "no-key"


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False
    problem: str | None = None
    """This says why the server gave no reply of the model's."""
    tokens_sent: int = 0
    tokens_received: int = 0


class LanguageModel:
    """Threads can share a model. Its client retries timeouts, 429s and server errors, with growing pauses."""

    def __init__(self, url: str, name: str, *, timeout: float = 300, retries: int = 5) -> None:
        import openai

        try:
            address = urlsplit(url)
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            valid = False
        if not valid or not name.strip():
            raise FewtagError("A language model needs a name, and an address such as http://localhost:11434/v1.")
        self.name, self.host = name, address.netloc.rpartition("@")[2]
        # The key to one service must not go to another.
        usual = os.environ.get("OPENAI_API_KEY", "") if address.hostname == "api.openai.com" else ""
        self._key = (os.environ.get(KEY_VARIABLE) or usual).strip() or _NO_KEY
        if not (self._key.isascii() and self._key.isprintable()):
            raise FewtagError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=address._replace(
                path=address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
            ).geturl(),
            api_key=self._key,
            timeout=timeout,
            max_retries=retries,
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            # A redirect or a proxy would send the text to an address that the user did not give.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=False),
        )
        self._takes_options = True

    def chat(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> Reply:
        """A failure that concerns only this request is a reply with a `problem`. Any other raises."""
        import openai

        options: dict[str, Any] = {}
        if self._takes_options:
            shape = {"type": "json_schema", "json_schema": {"name": "entities", "strict": True, "schema": schema}}
            options = {"temperature": 0, "max_tokens": _MOST_TOKENS, "response_format": shape}
        try:
            try:
                return self._request(messages, options)
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if not options:
                    raise
                reply, self._takes_options = self._request(messages, {}), False  # Not every server knows them.
                return reply
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            return Reply("", problem=self._safe(error))
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise FewtagError(
                f"{self.host} refused the request. Put its key in {KEY_VARIABLE}. {self._safe(error)}"
            ) from None
        except openai.APIError as error:
            raise FewtagError(
                f"{self.host} gave no answer. Check the address and the model's name. {self._safe(error)}"
            ) from None

    def close(self) -> None:
        self._client.close()

    def _request(self, messages: Any, options: dict[str, Any]) -> Reply:
        try:
            found = self._client.chat.completions.create(model=self.name, messages=messages, **options)
            choice, usage = found.choices[0], found.usage
            tokens = (int(usage.prompt_tokens or 0), int(usage.completion_tokens or 0)) if usage else (0, 0)
            text = choice.message.content if isinstance(choice.message.content, str) else ""
            return Reply(text, choice.finish_reason == "length", None, *tokens)
        except (AttributeError, LookupError, TypeError, ValueError):  # The client does not check what it receives.
            return Reply("", problem="The server's reply was no chat completion.")

    def _safe(self, error: Exception) -> str:
        """A server's message may quote the key, or hold codes that a terminal would obey."""
        return repr(str(error).replace(self._key, "[key]")[:300])
