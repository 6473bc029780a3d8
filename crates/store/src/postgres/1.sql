-- Format 1. Whatever takes several steps is a function, so that each change is one statement: no client can freeze
-- inside a transaction, a transaction pooler may stand in between, and the plans are kept all the same.

CREATE TABLE anteroom.cluster (
    format integer NOT NULL,
    -- Raised whenever a namespace is made, deleted or changes owner. Raising it first puts those changes in one order.
    placement bigint NOT NULL,
    -- Names the mark that the first node left among the files.
    files_mark bigint
);
INSERT INTO anteroom.cluster VALUES (1, 0);

CREATE TABLE anteroom.nodes (
    id bigint PRIMARY KEY,
    address text NOT NULL,
    version text NOT NULL,
    started_ms bigint NOT NULL,
    lease_ms bigint NOT NULL,
    beat bigint NOT NULL,
    stopping boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);

CREATE TABLE anteroom.namespaces (
    id bigint PRIMARY KEY,
    -- Null once deleted, until its commits and packs are gone too.
    name text COLLATE "C" UNIQUE,
    owner bigint,
    epoch bigint NOT NULL DEFAULT 0,
    seq bigint NOT NULL DEFAULT 0,
    cut bigint NOT NULL DEFAULT 0,
    records bigint NOT NULL DEFAULT 0,
    -- Names the folder of its files. No name is used twice, so a removal that comes late can hit nothing in use.
    generation bigint NOT NULL
) WITH (fillfactor = 50);

-- The folders that are given up, until their files are gone.
CREATE TABLE anteroom.old_files (
    generation bigint PRIMARY KEY,
    namespace text NOT NULL
);

-- Here and in `packs`, what fits in a page stays in its row, which spares a small commit the TOAST table and its index.
CREATE TABLE anteroom.commits (
    namespace bigint,
    seq bigint,
    checksum bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (namespace, seq)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05);

CREATE TABLE anteroom.packs (
    namespace bigint,
    start bigint,
    bytes bytea NOT NULL,
    PRIMARY KEY (namespace, start)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05);

-- Commits come compressed, and part of a pack can be read alone only if it is not.
ALTER TABLE anteroom.commits ALTER bytes SET STORAGE EXTERNAL;
ALTER TABLE anteroom.packs ALTER bytes SET STORAGE EXTERNAL;

-- Every change starts here. The settings last for one transaction, since a pooler shares sessions.
CREATE FUNCTION anteroom.begin_change() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', '5s', true);
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    -- A warning is the only sign that a commit has not reached its synchronous standby.
    IF current_setting('client_min_messages') = 'error' THEN
        PERFORM set_config('client_min_messages', 'warning', true);
    END IF;
END $$;

CREATE FUNCTION anteroom.begin_placement() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_change();
    UPDATE anteroom.cluster SET placement = placement + 1;
END $$;

-- Returns the head as it was found, and the new epoch. That is above any that the caller knows of, even if the
-- database has gone back in time.
CREATE FUNCTION anteroom.load(_id bigint, _node bigint, _known_epoch bigint)
RETURNS TABLE (found_epoch bigint, new_epoch bigint, last_seq bigint, last_cut bigint, files bigint)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_change();
    SELECT epoch, greatest(epoch, _known_epoch) + 1, seq, cut, generation
    INTO found_epoch, new_epoch, last_seq, last_cut, files
    FROM anteroom.namespaces WHERE id = _id AND name IS NOT NULL AND owner IS NOT DISTINCT FROM _node FOR UPDATE;
    IF FOUND THEN
        UPDATE anteroom.namespaces SET epoch = new_epoch WHERE id = _id;
        RETURN NEXT;
    END IF;
END $$;

-- A plan made while the tables were empty would scan them for as long as it is kept.
CREATE FUNCTION anteroom.append(
    _id bigint, _node bigint, _epoch bigint, _seq bigint, _checksum bigint, _changes bytea,
    _starts bigint[], _packs bytea[], _cut bigint, _drop_from bigint[], _drop_to bigint[]
) RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    _old_cut bigint;
BEGIN
    PERFORM anteroom.begin_change();
    UPDATE anteroom.namespaces SET seq = seq + 1
    WHERE id = _id AND epoch = _epoch AND seq = _seq AND owner IS NOT DISTINCT FROM _node
    RETURNING cut INTO _old_cut;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    IF _cut IS NOT NULL THEN
        DELETE FROM anteroom.commits WHERE namespace = _id AND seq > _old_cut AND seq <= _cut;
        UPDATE anteroom.namespaces SET cut = _cut WHERE id = _id;
    END IF;
    FOR i IN 1..cardinality(_drop_from) LOOP
        DELETE FROM anteroom.packs WHERE namespace = _id AND start >= _drop_from[i] AND start < _drop_to[i];
    END LOOP;
    INSERT INTO anteroom.commits VALUES (_id, _seq + 1, _checksum, _changes);
    FOR i IN 1..cardinality(_starts) LOOP
        INSERT INTO anteroom.packs VALUES (_id, _starts[i], _packs[i]);
    END LOOP;
    RETURN true;
END $$;

-- Gives up a namespace's files for an empty folder. Returns whether the head was the caller's own.
CREATE FUNCTION anteroom.renew_files(_id bigint, _node bigint, _epoch bigint, _seq bigint, _generation bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_change();
    INSERT INTO anteroom.old_files SELECT generation, name FROM anteroom.namespaces
    WHERE id = _id AND epoch = _epoch AND seq = _seq AND owner IS NOT DISTINCT FROM _node FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE anteroom.namespaces SET generation = _generation WHERE id = _id;
    RETURN true;
END $$;

-- Gives the new namespace to whichever of these nodes has the fewest. Returns its id, or the existing one's.
CREATE FUNCTION anteroom.create_namespace(_id bigint, _name text, _nodes bigint[]) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    INSERT INTO anteroom.namespaces (id, generation, name, owner) VALUES (_id, _id, _name, (
        SELECT node.id FROM anteroom.nodes node WHERE node.id = ANY (_nodes) AND NOT stopping
        ORDER BY (SELECT count(*) FROM anteroom.namespaces WHERE owner = node.id), node.id LIMIT 1
    )) ON CONFLICT (name) DO NOTHING;
    RETURN (SELECT id FROM anteroom.namespaces WHERE name = _name);
END $$;

-- Returns whether it is gone afterwards. By id, so that a late copy of this statement spares a successor of that name.
CREATE FUNCTION anteroom.delete_namespace(_id bigint, _node bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    INSERT INTO anteroom.old_files SELECT generation, name FROM anteroom.namespaces
    WHERE id = _id AND name IS NOT NULL AND owner IS NOT DISTINCT FROM _node FOR UPDATE;
    UPDATE anteroom.namespaces SET name = NULL, owner = NULL, epoch = epoch + 1
    WHERE id = _id AND owner IS NOT DISTINCT FROM _node;
    RETURN NOT EXISTS (SELECT FROM anteroom.namespaces WHERE id = _id AND name IS NOT NULL);
END $$;

-- Removes a bounded part of what deleted namespaces left. Returns whether there was any.
CREATE FUNCTION anteroom.sweep() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    _id bigint := (SELECT id FROM anteroom.namespaces WHERE name IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED);
BEGIN
    IF _id IS NULL THEN
        RETURN false;
    END IF;
    DELETE FROM anteroom.commits
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM anteroom.commits WHERE namespace = _id LIMIT 1000));
    IF NOT FOUND THEN
        DELETE FROM anteroom.packs
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM anteroom.packs WHERE namespace = _id LIMIT 1000));
    END IF;
    IF NOT FOUND THEN
        DELETE FROM anteroom.namespaces WHERE id = _id;
    END IF;
    RETURN true;
END $$;

-- Renews a node's lease, or lets it join. Returns every node, and beside each the caller's beat before this one.
CREATE FUNCTION anteroom.beat(
    _id bigint, _address text, _version text, _started_ms bigint, _lease_ms bigint, _beat bigint
) RETURNS TABLE (
    id bigint, address text, version text, started_ms bigint, lease_ms bigint, beat bigint, stopping boolean,
    previous bigint, placement bigint, format integer, database_started text
) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    _previous bigint;
BEGIN
    PERFORM anteroom.begin_change();
    SELECT beat INTO _previous FROM anteroom.nodes WHERE id = _id FOR UPDATE;
    INSERT INTO anteroom.nodes VALUES (_id, _address, _version, _started_ms, _lease_ms, _beat)
    ON CONFLICT (id) DO UPDATE SET beat = greatest(nodes.beat, _beat);
    RETURN QUERY
    SELECT id, address, version, started_ms, lease_ms, beat, stopping,
        _previous, placement, format, extract(epoch FROM pg_postmaster_start_time())::text
    FROM anteroom.nodes, anteroom.cluster ORDER BY started_ms, id;
END $$;

-- Removes a node and frees its namespaces, unless it has got past this beat.
CREATE FUNCTION anteroom.remove_node(_id bigint, _beat bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    DELETE FROM anteroom.nodes WHERE id = _id AND beat <= _beat;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE anteroom.namespaces SET owner = NULL WHERE owner = _id;
    RETURN true;
END $$;

-- Frees the namespaces of a node that will load none again.
CREATE FUNCTION anteroom.resign(_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    UPDATE anteroom.nodes SET stopping = true WHERE id = _id;
    UPDATE anteroom.namespaces SET owner = NULL WHERE owner = _id;
END $$;

CREATE FUNCTION anteroom.claim(_node bigint, _ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    UPDATE anteroom.namespaces SET owner = _node
    WHERE id = ANY (_ids) AND owner IS NULL AND name IS NOT NULL
        AND EXISTS (SELECT FROM anteroom.nodes WHERE id = _node AND NOT stopping);
END $$;

-- The epoch voids a copy of this statement that arrives after its sender has loaded the namespace again.
CREATE FUNCTION anteroom.give(_id bigint, _from bigint, _epoch bigint, _to bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM anteroom.begin_placement();
    UPDATE anteroom.namespaces SET owner = (SELECT id FROM anteroom.nodes WHERE id = _to AND NOT stopping)
    WHERE id = _id AND owner = _from AND epoch = _epoch;
END $$;
