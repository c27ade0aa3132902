import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_the_examples_run(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
