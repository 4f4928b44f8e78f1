import pytest

import report
from report import Verdict


def call(name="f", **arguments):
    return {"name": name, "arguments": arguments}


@pytest.mark.parametrize(("want", "got", "kind"), [
    ([call(a="Den", b=2), call("g")], [call("g"), call(b=2.0, a="den")], ""), ([], [], ""), ([], None, "no answer"),
    ([], [call()], "needless call"), ([call()], [], "no call"), ([call(), call("g")], [call()], "too few calls"),
    ([call()], [call("g")], "wrong tool"), ([call(a=1)], [call()], "value left out"), ([call()], [call(a=1)], "value added"),
    ([call(a=1)], [call(a=True)], "wrong value"),
])
def test_kinds_of_failure(want, got, kind):
    assert report.failure(want, got) == kind


def test_a_case_may_accept_other_values():
    case = {"id": "x", "calls": [call(a="NYC", b=1)], "accept": [{"a": ["NYC", "New York"], "b": [1, ""]}]}
    kinds = [report.judge([case], {"x": {"function_calls": [got]}})[0].failure for got in (call(a="new york"), call(b=1))]
    assert kinds == ["", "value left out"]


def test_threshold_and_calibration():
    verdicts = [Verdict("", True, True, 0.95, ""), Verdict("", False, True, 0.25, "needless call"), Verdict("", True, True, 0.25, ""),
                Verdict("", False, False, 0.1, "")]
    assert report.at_threshold(verdicts, 0) == (3, 3, 1)
    assert report.at_threshold(verdicts, 0.5) == (3, 1, 0)
    assert report.calibration_error(verdicts) == pytest.approx((0.05 + 0.5) / 3)
