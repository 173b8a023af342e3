-- Passed table rows are stored in packs, since a row in `scores` costs more than scoring does.
--
-- A packed row is passed by its score alone, has no account or contact, and was never edited. Its
-- scores under other models are packed too. Whatever would change that first moves the row to
-- `scores`, under every model. So no score in `scores` replaces a packed one, or is replaced by one.

-- A line for each packed row, with the columns that it would have in `scores`. To find one id
-- quickly, add `id between first_id and last_id and id = any(ids)`.
create or replace view packed_scores as
select source_id, record_id, key, key as subject, model_id, false as is_text, has_own_id, score,
    false as flagged, 'ok' as status, bias, own.contributions, own.feature_values, moment,
    scored_at, nullif(first_run, last_run) as first_run, last_run, is_latest, content, pack_id,
    first_id, last_id, ids
from score_packs p, lateral (
    select record_id, scores[place] as score, contents[place] as content,
        encode(int8send(scope_hash) || int8send(contents[place]), 'hex')::uuid as key,
        nullif(moments[place], 'NaN') as moment,
        contributions[(place - 1) * width + 1 : place * width] as contributions,
        feature_values[(place - 1) * width + 1 : place * width] as feature_values
    from (
        -- A slice reads its array once. Each subscript of the column itself would read it again.
        select p.ids[:], p.scores[:], p.contents[:], p.moments[:], p.contributions[:],
            p.feature_values[:], cardinality(p.contributions) / p.row_count as width
        offset 0
    ) arrays, lateral (
        select unnest(arrays.ids) as record_id, generate_series(1, p.row_count) as place
    ) places
    -- This sorts nothing. It keeps whole arrays out of joins, and unlike `offset 0` lets filters in.
    order by p.pack_id
) own;

-- The scores of the records with an id, packed or not.
create or replace function scores_of(in_source integer, id text) returns setof scores
language sql stable parallel safe as $$
    select * from fraudlang.scores where (source_id, record_id) = (in_source, id)
    union all
    select own.* from (
        select source_id, record_id, key, subject, model_id, is_text, has_own_id, score, flagged,
            status, bias, contributions, feature_values, moment, scored_at, first_run, last_run
        from fraudlang.packed_scores
        where source_id = in_source and id between first_id and last_id and id = any(ids)
            and record_id = id
    ) packed, jsonb_populate_record(null::fraudlang.scores, to_jsonb(packed)) own
$$;

-- Cut the rows at some places, the last first, out of an array that holds `row_count` rows.
create or replace function without_places(cells anyarray, row_count integer, places integer[])
returns anyarray language plpgsql immutable strict as $$
declare
    width constant integer := cardinality(cells) / row_count;
    place integer;
begin
    foreach place in array places loop
        cells := cells[: (place - 1) * width] || cells[place * width + 1 :];
    end loop;
    return cells;
end
$$;

-- Take the rows with these ids out of a pack: to `scores`, or if not `keep` for good.
create or replace function take_from_pack(pack bigint, wanted text[], keep boolean) returns void
language plpgsql set search_path = fraudlang as $$
declare
    held text[];
    places integer[];
begin
    select ids[:] into held from score_packs where pack_id = pack for update;
    places := array(
        select place from unnest(held) with ordinality own (id, place)
        where id in (select unnest(wanted)) order by place desc
    );
    if keep then
        insert into scores (
            source_id, record_id, key, subject, model_id, is_text, has_own_id, score, flagged,
            status, bias, contributions, feature_values, moment, scored_at, first_run, last_run
        )
        select source_id, record_id, key, subject, model_id, is_text, has_own_id, score, flagged,
            status, bias, contributions, feature_values, moment, scored_at, first_run, last_run
        from packed_scores where pack_id = pack and record_id in (select unnest(wanted));
    end if;
    if cardinality(places) = cardinality(held) then
        delete from score_packs where pack_id = pack;
        return;
    end if;
    held := without_places(held, cardinality(held), places);
    update score_packs
    set ids = held, first_id = held[1], last_id = held[cardinality(held)],
        row_count = cardinality(held),
        id_hashes = without_places(id_hashes, row_count, places),
        contents = without_places(contents, row_count, places),
        scores = without_places(scores, row_count, places),
        moments = without_places(moments, row_count, places),
        contributions = without_places(contributions, row_count, places),
        feature_values = without_places(feature_values, row_count, places)
    where pack_id = pack and cardinality(places) > 0;
end
$$;
