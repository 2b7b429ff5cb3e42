"""With many lists, an index picks those to ask. It must never hide one."""

import random

from rig import wait_for


def verdicts(host, addresses):
    rows = host.ask(*(f"check {address}" for address in addresses))
    return {row["address"]: row["list"] for row in rows}


def test_the_index_follows_every_change(host):
    rng = random.Random(19)
    expected = {f"nobody{i}@good.example": None for i in range(50)}
    for number in range(20):
        host.load(f"l{number}", f"a{number}@spam.example\nd{number}.example\n")
        expected |= {f"a{number}@spam.example": f"l{number}", f"x@sub.d{number}.example": f"l{number}"}
    host.load("large", "".join(f"big{i}@spam.example\n" for i in range(5000)))
    host.run("add", "l3", "before@spam.example")
    expected |= {"big4999@spam.example": "large", "before@spam.example": "l3"}
    host.start()
    wait_for(lambda: host.ask("status")[0]["warm"], "the daemon is warm")
    assert verdicts(host, expected) == expected

    for step in range(30):
        name, address = f"l{rng.randrange(24)}", f"new{step}@spam.example"
        if step % 3:
            host.run("add", name, address, "--create")
        else:
            host.load(name, address + "\n", "--append")
        expected[address] = name
        assert verdicts(host, expected) == expected
    host.run("add", "l5", "promo*@wild.example")
    expected["promo7@wild.example"] = "l5"
    assert verdicts(host, expected) == expected

    rows = host.rows("check", stdin="".join(f"{address}\n" for address in expected) * 200)
    assert {row["address"]: row["list"] for row in rows} == expected
