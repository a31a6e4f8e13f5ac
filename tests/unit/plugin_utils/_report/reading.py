"""Reports as a reader sees them."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt


class Page(HTMLParser):
    """`text` is what shows before any fold is opened, and `whole` is all that the page holds."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._words, self._hiding = [], [], []
        self.feed(html)

    @classmethod
    def of_markdown(cls, text):
        return cls(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "details":
            self._hiding.append(False)
            self._is_closed = "open" not in dict(attrs)

    def handle_endtag(self, tag):
        if tag == "summary":
            self._hiding[-1] = self._is_closed
        elif tag == "details":
            self._hiding.pop()

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append((data, any(self._hiding)))

    @property
    def text(self):
        return " ".join(" ".join(words for words, is_hidden in self._words if not is_hidden).split())

    @property
    def whole(self):
        return " ".join(" ".join(words for words, _is_hidden in self._words).split())


def readers_of(render_text, render_markdown, render_html):
    return {
        "text": lambda result: " ".join(render_text(result, lambda text, role: text).split()),
        "markdown": lambda result: Page.of_markdown(render_markdown(result)).text,
        "html": lambda result: Page(render_html(result)).text,
    }


def in_order(report, *phrases):
    places = [report.index(phrase) for phrase in phrases]
    return places == sorted(places)
