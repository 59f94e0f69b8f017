CREATE TABLE customers (
  id integer PRIMARY KEY,
  email text NOT NULL UNIQUE,
  joined timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE products (
  id integer PRIMARY KEY,
  name text NOT NULL,
  price numeric(8, 2) NOT NULL,
  stock integer NOT NULL
);

CREATE TABLE orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  product_id integer NOT NULL REFERENCES products,
  quantity integer NOT NULL,
  shipped boolean NOT NULL DEFAULT false,
  placed timestamptz NOT NULL DEFAULT now()
);

-- A table with no key replicates too.
CREATE TABLE page_views (customer_id integer, path text);

INSERT INTO customers SELECT n, 'customer' || n || '@example.com' FROM generate_series(1, 5000) n;
INSERT INTO products SELECT n, 'Product ' || n, 0.99 + n % 80, 1000 FROM generate_series(1, 500) n;
INSERT INTO orders (customer_id, product_id, quantity)
SELECT 1 + n % 5000, 1 + n % 500, 1 + n % 3 FROM generate_series(1, 50000) n;
