-- Each parameter is the number of customers, which is also the number of orders.
CREATE TABLE customers (id integer, email text NOT NULL, spent numeric(12, 2) NOT NULL);
CREATE TABLE orders (
  id bigint GENERATED ALWAYS AS IDENTITY,
  reference uuid NOT NULL DEFAULT gen_random_uuid(),
  customer_id integer NOT NULL,
  status text NOT NULL DEFAULT 'placed',
  placed timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE order_lines (order_id bigint, line integer, sku text, price numeric(8, 2));

INSERT INTO customers SELECT n, 'customer' || n || '@example.com', 0 FROM generate_series(1, %s) n;
INSERT INTO orders (customer_id) SELECT n FROM generate_series(1, %s) n;
INSERT INTO order_lines SELECT n, 1, 'sku-' || mod(n, 9973), 9.99 FROM generate_series(1, %s) n;

ALTER TABLE customers ADD PRIMARY KEY (id), ADD UNIQUE (email);
ALTER TABLE orders
  ADD PRIMARY KEY (id), ADD UNIQUE (reference), ADD FOREIGN KEY (customer_id) REFERENCES customers;
ALTER TABLE order_lines
  ADD PRIMARY KEY (order_id, line), ADD FOREIGN KEY (order_id) REFERENCES orders ON DELETE CASCADE;
