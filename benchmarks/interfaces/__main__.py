"""Time every command, and every endpoint and page over HTTP against `GET /api/v1/me/`.

It serves the configured instance, such as one from `benchmarks.instances`, and writes to it.
"""

import argparse
import json
import re
from pathlib import Path

from django.core.management import call_command
from django.db.models import Count

from accounts.models import User
from accounts.services import ensure_listeners
from benchmarks import tables
from recommender import snapshots
from recommender.models import Listen

from . import commands, reads, table, writes
from .table import Results, Waits
from .visitor import API, ME, Listener, Visitor

TURNS, IN_A_TURN = 20, 10
SLOWEST = 25


def time_lists(listener: Listener) -> Waits:
    """`me/` has runs of its own, where it is quickest. Turns even out a machine's changing pace."""
    listing = f"GET {API}recommendations/"
    for _ in range(TURNS):
        for _ in range(IN_A_TURN):
            listener.play()
            listener.ask(listing)
        for _ in range(IN_A_TURN):
            listener.ask(ME)
    return {request: listener.waits.pop(request) for request in (listing, ME)}


def time_requests(address: str, users: list[User], rounds: int, only: str, results: Results) -> set[str]:
    """Gives the requests that the server offers. Reads come first, so that few writes precede them."""
    staff = ensure_listeners(["admin"], is_staff=True, is_superuser=True)["admin"]
    listeners = {f"{user.listen_set.count():,} plays": Listener(address, user) for user in users}
    admin, stranger, busiest = Visitor(address, staff), Visitor(address), next(iter(listeners.values()))
    results["lists"] = {who: time_lists(listener) for who, listener in listeners.items()}

    wanted = [each for each in reads.addresses() if re.search(only, each)]
    of_admin = [each for each in wanted if each.startswith("/admin/")]
    of_listeners = [each for each in wanted if each not in of_admin]
    tours = [reads.Tour(each, of_listeners, reads.examples(each)) for each in listeners.values()]
    tours.append(reads.Tour(admin, of_admin, reads.examples(busiest)))
    for _ in range(1 + rounds):
        for listener in listeners.values():
            listener.play()
            listener.rate()
        for tour in tours:
            tour.make()
    if not only:
        for _ in range(1 + rounds):
            for listener in listeners.values():
                writes.everyday(listener)
                writes.friendship(listener, staff)
            writes.upkeep(admin, busiest)
        for _ in range(2):
            writes.accounts(stranger)
            writes.uploads(busiest)
    visitors = {**listeners, "an admin": admin, "no account": stranger}
    results["requests"] = {who: dict(visitor.waits) for who, visitor in visitors.items()}
    return {request for tour in tours for request in tour.offered}


def not_timed(offered: set[str], results: Results) -> list[str]:
    """But for the admin's pages, of which many have no row to show or are switched off."""
    timed = {request.partition("?")[0] for waits in results["requests"].values() for request in waits}
    known = {request.split()[1] for request in timed | offered}
    missed = [*sorted(offered - timed), *(each for each in reads.addresses() if each not in known)]
    return [request for request in missed if "/admin/" not in request]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="after the first request")
    parser.add_argument("--only", default="", help="a regular expression: only read these addresses")
    parser.add_argument("--also", nargs="+", choices=commands.LONG, default=[], help="the long commands")
    parser.add_argument("--save", type=Path, metavar="FILE", help="for `benchmarks.interfaces.table`")
    options = parser.parse_args()
    call_command("migrate", verbosity=0)
    if any(user.has_usable_password() for user in User.objects.only("password")):
        parser.error("someone can sign in to this instance, and the benchmark would write to their history")
    if not (most := Listen.objects.values("user").annotate(plays=Count("pk")).order_by("-plays")[:1]):
        parser.error("this instance has no plays: fill it with benchmarks.instances or import_data")
    if not snapshots.current().fingerprint:
        call_command("train")
    users = list(
        dict.fromkeys([User.objects.get(pk=most[0]["user"]), *User.objects.filter(username="light")])
    )

    results = Results(commands={}, lists={}, requests={})
    with commands.serving(results["commands"]) as address:
        offered = time_requests(address, users, options.rounds, options.only, results)
    commands.run([*(() if options.only else commands.QUICK), *options.also], results["commands"])
    if options.save:
        options.save.write_text(json.dumps(results))
    print(tables.markdown("", table.columns(results, "Time")), table.slowest(results, SLOWEST), sep="\n\n")
    if not options.only:
        print("\nNot timed:", *not_timed(offered, results), sep="\n- ")


if __name__ == "__main__":
    main()
