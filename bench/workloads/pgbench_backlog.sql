-- The changes of pgbench's own transaction, made several times faster than a client can.
CREATE PROCEDURE write_backlog(transactions integer, scale integer) LANGUAGE plpgsql AS $$
DECLARE
  account integer;
  teller integer;
  branch integer;
  delta integer;
BEGIN
  FOR i IN 1..transactions LOOP
    account := 1 + floor(random() * 100000 * scale);
    teller := 1 + floor(random() * 10 * scale);
    branch := 1 + floor(random() * scale);
    delta := floor(random() * 10001) - 5000;
    UPDATE pgbench_accounts SET abalance = abalance + delta WHERE aid = account;
    UPDATE pgbench_tellers SET tbalance = tbalance + delta WHERE tid = teller;
    UPDATE pgbench_branches SET bbalance = bbalance + delta WHERE bid = branch;
    INSERT INTO pgbench_history VALUES (teller, branch, account, delta, now());
    COMMIT;
  END LOOP;
END $$;
