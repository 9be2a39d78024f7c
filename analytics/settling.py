"""After a load: update what is stored about the new events' actions, and about those actions' days."""

from datetime import date

from errata.analytics.engine import Connection, sql_file
from errata.analytics.prices import estimate_costs
from errata.analytics.raw_tables import raw_tables
from errata.analytics.relations import relations
from errata.analytics.words import note_words
from errata.streams.home import Home
from errata.streams.lookups import first_related_seq

_MOST_LOOKUPS = 50_000


def settle(connection: Connection, home: Home, *, after_seq: int) -> None:
    """The work follows the number of new events and the size of their days, not the length of history."""
    store = home.store
    has_few_news = after_seq and store.last_seq() - after_seq <= _MOST_LOOKUPS
    since_seq = first_related_seq(store, after_seq) if has_few_news else 0
    connection.execute(f"SET VARIABLE since_seq = {since_seq}")
    news = " UNION ".join(
        f"SELECT action_id FROM {table.name} WHERE log_seq > {after_seq}"
        for table in raw_tables().values()
        if "action_id" in table.defaults
    )
    connection.execute(f"CREATE OR REPLACE TEMP TABLE touched AS {news}")
    # Before a proposal makes way for its completion, which may fall on the next day.
    [(days,)] = connection.execute(
        """SELECT list(DISTINCT local_day) FROM raw.action SEMI JOIN touched USING (action_id)
        WHERE log_seq >= getvariable('since_seq')"""
    ).fetchall()
    connection.execute(sql_file("settle"))
    note_words(connection, store)
    estimate_costs(connection, home.settings.analytics.prices, after_seq=after_seq)
    store_again(connection, days)


def store_again(connection: Connection, days: list[date] | None) -> None:
    """The stored relations of the actions in the table `touched`, and the sums of these days."""
    for relation in relations():
        if relation.stored:
            connection.execute(f"DELETE FROM {relation.name} WHERE action_id IN (FROM touched)")
            connection.execute(f"INSERT INTO {relation.name} {relation.select}")
    if days:
        connection.execute("DELETE FROM raw.detail_counts WHERE list_contains(?, day)", [days])
        choice = {"days": days, "before": None, "only": None}
        connection.execute(f"INSERT INTO raw.detail_counts {sql_file('counts')}", choice)
