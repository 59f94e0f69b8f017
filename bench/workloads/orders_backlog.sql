-- Keys are drawn evenly from large tables, so that merging changes by key saves little.
CREATE PROCEDURE write_backlog(transactions integer, seeded integer) LANGUAGE plpgsql AS $$
DECLARE
  customer integer;
  earlier_order integer;
  new_order bigint;
BEGIN
  FOR i IN 1..transactions LOOP
    customer := 1 + floor(random() * seeded);
    earlier_order := 1 + floor(random() * seeded);
    IF random() < 0.1 THEN
      UPDATE customers SET email = gen_random_uuid() || '@example.com' WHERE id = customer;
    ELSE
      UPDATE customers SET spent = spent + 19.98 WHERE id = customer;
    END IF;
    INSERT INTO orders (customer_id) VALUES (customer) RETURNING id INTO new_order;
    INSERT INTO order_lines VALUES (new_order, 1, 'sku-1', 9.99), (new_order, 2, 'sku-2', 9.99);
    IF random() < 0.1 THEN
      DELETE FROM orders WHERE id = earlier_order;
    ELSE
      UPDATE orders SET status = 'shipped' WHERE id = earlier_order;
    END IF;
    COMMIT;
  END LOOP;
END $$;
