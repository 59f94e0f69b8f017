CREATE SCHEMA _strait;
CREATE TABLE _strait.checkpoint (
    pipeline text NOT NULL,
    version integer NOT NULL,
    owner text NOT NULL,
    trail_id text DEFAULT ''::text NOT NULL,
    trail_sequence bigint DEFAULT 0 NOT NULL,
    trail_offset bigint DEFAULT 0 NOT NULL,
    resume text DEFAULT ''::text NOT NULL
);
CREATE TABLE _strait.tables (
    pipeline text NOT NULL,
    table_id bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.notes (
    id bigint NOT NULL,
    note text
);
CREATE TABLE public.ticks (
    n bigint
);
INSERT INTO _strait.checkpoint VALUES ('e651e6d66e1eee96', 1, '07fc100c5be501db', 'ac3f7cfceccac21b', 0, 627, '0000000000000000001.0000000002|at 1');
INSERT INTO _strait.tables VALUES ('e651e6d66e1eee96', 2697492235806277, '{"cascades":[],"created_by_us":true,"definition":{"dialect":"log only","foreign_keys":[],"generated_columns":[],"indexes":[],"log_omits_cascades":false,"native_alterations":[],"native_columns":[],"native_prerequisites":[],"schema":{"columns":[{"id":0,"limits":{"infinity":false,"nan":false},"name":"n","native":"bigint","nullable":true,"precision":64,"type":"integer"}],"id":2697492235806277,"key":[],"schema":"","table":"ticks","whole_old_rows":false}},"keep_rows":false,"phase":"live","rule":"*.*>*","source":{"columns":[{"id":0,"limits":{"infinity":false,"nan":false},"name":"n","native":"bigint","nullable":true,"precision":64,"type":"integer"}],"id":2697492235806277,"key":[],"schema":"","table":"ticks","whole_old_rows":false},"start":"","target_schema":"public","target_table":"ticks","write_id":7379748861403907428}');
INSERT INTO _strait.tables VALUES ('e651e6d66e1eee96', 2356094059238278, '{"cascades":[],"created_by_us":true,"definition":{"dialect":"log only","foreign_keys":[],"generated_columns":[],"indexes":[{"columns":["id"],"deferrable":false,"kind":"primary key","name":"primary","native":"","native_is_constraint":false}],"log_omits_cascades":false,"native_alterations":[],"native_columns":[],"native_prerequisites":[],"schema":{"columns":[{"id":0,"limits":{"infinity":false,"nan":false},"name":"id","native":"bigint","nullable":false,"precision":64,"type":"integer"},{"id":0,"name":"note","native":"text","nullable":true,"type":"text"}],"id":2356094059238278,"key":[0],"schema":"","table":"notes","whole_old_rows":true}},"keep_rows":false,"phase":"live","rule":"*.*>*","source":{"columns":[{"id":0,"limits":{"infinity":false,"nan":false},"name":"id","native":"bigint","nullable":false,"precision":64,"type":"integer"},{"id":0,"name":"note","native":"text","nullable":true,"type":"text"}],"id":2356094059238278,"key":[0],"schema":"","table":"notes","whole_old_rows":true},"start":"","target_schema":"public","target_table":"notes","write_id":9731599206158830180}');
INSERT INTO _strait.tables VALUES ('e651e6d66e1eee96', 0, '{"batch":{"first":"0000000000000000002.0000000000","last":"0000000000000000002.0000000000","last_lane":1,"plan":{"lanes":3,"tables":[[{"name":"notes","schema":"public"},1000],[{"name":"ticks","schema":"public"},0]]}}}');
INSERT INTO public.notes VALUES (1, 'a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; a note that is long enough to be compressed; ');
INSERT INTO public.notes VALUES (1000, 'spread');
INSERT INTO public.notes VALUES (1100, 'spread');
INSERT INTO public.notes VALUES (1200, 'spread');
INSERT INTO public.notes VALUES (1400, 'spread');
INSERT INTO public.notes VALUES (2000, 'spread');
INSERT INTO public.notes VALUES (2400, 'spread');
INSERT INTO public.notes VALUES (2600, 'spread');
INSERT INTO public.notes VALUES (2700, 'spread');
INSERT INTO public.notes VALUES (3000, 'spread');
INSERT INTO public.notes VALUES (3400, 'spread');
INSERT INTO public.notes VALUES (3800, 'spread');
INSERT INTO public.ticks VALUES (1);
ALTER TABLE ONLY _strait.checkpoint
    ADD CONSTRAINT checkpoint_pkey PRIMARY KEY (pipeline);
ALTER TABLE ONLY _strait.tables
    ADD CONSTRAINT tables_pkey PRIMARY KEY (pipeline, table_id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
