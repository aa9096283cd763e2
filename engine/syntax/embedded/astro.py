"""The TypeScript of an Astro component."""

import re

from ctxdeck.engine.syntax.embedded.markup import Markup, without_last_comment

_FRONTMATTER = re.compile(r"\s*(?:<!--.*?-->\s*)?---(.*?)^---", re.DOTALL | re.MULTILINE)


class _Astro(Markup):
    tags_in_code = True

    def code(self) -> str:
        if frontmatter := _FRONTMATTER.match(self.text):
            self.write(frontmatter.start(1), frontmatter[1])
            self.at = frontmatter.end()
        return super().code()

    def is_script(self) -> bool:
        return True

    def script(self, start: int, code: str) -> None:
        """One for the browser may stand anywhere in the markup."""
        if self.open or self.is_in_code:
            self.write(start, "{" + without_last_comment(code) + "}")
        else:
            super().script(start, code)


def astro(path: str, text: str) -> str:
    return _Astro(path, text).code()
