import unittest

from verifier import observe


class VerifierTest(unittest.TestCase):
    def test_it_finds_the_lines_that_hold_the_text(self) -> None:
        reply = observe({"text": "paid", "params": {}}, {"file": "sample.txt"})
        self.assertEqual(reply["observation"], {"count": 1, "lines": ["order 1 paid"]})
