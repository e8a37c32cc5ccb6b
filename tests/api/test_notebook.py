import base64
import sys
from html.parser import HTMLParser

from PySide6.QtGui import QImage

import roofline_gui as roofline
from roofline_gui.core import Machine, Tier

MARKUP = '"><script>alert(1)</script><b>'


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.texts = {}, []
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.setdefault(tag, []).append(dict(attributes))

    def handle_data(self, data):
        self.texts.append(data)


def test_a_document_shows_its_chart_and_its_table(qapp):
    page = Page(roofline.new().add_kernel("decode", flops=66e9, bytes=11e9))
    assert QImage.fromData(base64.b64decode(page.tags["img"][0]["src"].partition(",")[2])).width() > 600
    assert {"Kernel", "decode", "19.8 TFLOP/s", "Memory-Bandwidth Bound"} <= set(page.texts)


def test_users_text_stays_text(qapp):
    machine = Machine(MARKUP, {"bf16": 1e12}, {"memory": Tier(MARKUP, 1e11)})
    doc = roofline.new(machine=machine).set(n=1).add_kernel(MARKUP, flops="=n", bytes=1, group=MARKUP)
    doc.add_kernel(MARKUP, flops=1, bytes=1, precision="fp64")
    for shown in (doc, doc.compare([machine, "h200"]), doc.sweep("n", [1, 2])):
        page = Page(shown)
        assert page.tags.keys() <= {"div", "img", "p", "br", "strong", "table", "thead", "tbody", "tr", "th", "td"}
        assert MARKUP in " ".join(page.texts)


def test_a_long_table_is_cut_and_without_qt_there_is_still_a_table(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "roofline_gui.ui.plot.export", None)
    (path := tmp_path / "k.csv").write_text("Kernel,GFLOP,GB\n" + "k,1,1\n" * 100, "utf-8")
    page = Page(roofline.open(path))
    assert (len(page.tags["tr"]), "img" in page.tags) == (41, False)
    assert all(words in " ".join(page.texts) for words in ("40 of 100 kernels", "use results() or to_pandas()", "Qt"))
