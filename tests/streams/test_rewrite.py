def test_a_rewrite_waits_for_another_programs_checkpoint(home, monkeypatch):
    database = home.store.database
    rows, refusals = database.rows, [[(1, -1, -1)]] * 2  # what SQLite answers meanwhile, at once
    monkeypatch.setattr(
        database, "rows", lambda sql: refusals.pop() if "TRUNCATE" in sql and refusals else rows(sql)
    )
    database.rewrite()
    assert database.path.with_name("log.sqlite-wal").stat().st_size == 0
