import random

import pytest

import kit_file
import templates

KIT = """kit shop
tool order | Order things.
arg items* rows {count} {name}
arg items.name* str tea
arg items.count* int 2..2
arg to object
arg to.city* str Oslo
arg gift bool
! order {items}[ to {to.city}][ as a gift<gift=true>]
? order something
"""


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "a.kit"
    path.write_bytes(text.encode(encoding))
    return kit_file.load(str(path))


def test_labels_follow_the_choices_in_a_line(tmp_path):
    tool, rng = load(tmp_path, KIT)[0][0], random.Random(0)
    items = [{"name": "tea", "count": 2}]
    assert dict(tool.request(rng, "!") for _ in range(40)) == {
        "order 2 tea": {"items": items},
        "order 2 tea to Oslo": {"items": items, "to": {"city": "Oslo"}},
        "order 2 tea as a gift": {"items": items, "gift": True},
        "order 2 tea to Oslo as a gift": {"items": items, "to": {"city": "Oslo"}, "gift": True},
    }
    assert tool.draft(rng, "?").arguments() == {"items": None}


def test_a_line_may_name_a_later_tool(tmp_path):
    order, track = load(tmp_path, KIT + """= where is 7, and 8? => track {"number":7} track {"number":8}
tool track | Track an order.
arg number* int 1..9
> track keep number | and the next -> number+=1
< order | order {items} and track it
""")[0]
    assert not order.written
    assert [call["arguments"] for call in track.written[0].calls] == [{"number": 7}, {"number": 8}]
    assert (track.follow_ups[0].nudges, track.lookups[0].first) == ({"number": 1}, "order")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, KIT.replace("\n", "\r\n\r\n"), "utf-8-sig") == load(tmp_path, KIT)


@pytest.mark.parametrize(("line", "message"), [
    ("! order", "required value"), ("? order {items}", "must leave"), ("! order {items} {when}", "no argument is called 'when'"),
    ("arg size colour red", "unknown type"), ("arg size int", "needs values"), ("order it", "unknown line"),
    ("! order {items} {gift}", "cannot fill"), ("arg size", "arg NAME TYPE"), ("arg size int 5", "LOW..HIGH"),
    ("arg who str @nobody", "no pool"), ("! order {items} -> gift", "name=value"), ("! order {items} -> items.count+=1", "only a > line"),
    ("= tea please", "= REQUEST =>"), ("= tea => buy {}", "no tool of the kit"), ("= tea => order {}", "items is required"),
    ('= tea => order {"items":[{"name":"tea","count":"2"}]}', "count cannot be"), ("= tea => order {", "Expecting"),
    ("> order | again", "neither kept nor given"), ("> order keep items | more -> gift+=1", "only a kept number"),
    ("< order | order {items}", "for the result to give"),
])
def test_a_faulty_line_is_named(tmp_path, line, message):
    with pytest.raises(ValueError, match=f"a.kit:11: .*{message}"):
        load(tmp_path, KIT + line)


@pytest.mark.parametrize(("number", "words"), [(0, "zero"), (19, "nineteen"), (42, "forty two"), (300, "three hundred"),
                                               (12_050, "twelve thousand fifty")])
def test_number_words(number, words):
    assert templates.number_words(number) == words


def test_every_pool_settles():
    rng = random.Random(0)
    for name in templates.pools():
        for _ in range(200):
            assert not set(templates.pick(name, rng)) & set("|[]<>#^"), name
