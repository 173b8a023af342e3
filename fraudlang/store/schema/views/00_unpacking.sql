-- Read packed parses and evidence. `offset 0` makes a value load once, rather than once per word.

-- The floats of 4 or 8 bytes in `packed`. Postgres has no cast from their bits, so each is put
-- together from its sign, fraction and exponent, which is exact.
create or replace function unpack_floats(packed bytea, size integer) returns double precision[]
language sql immutable strict parallel safe as $$
    select array(
        select ((bits >> 63) | 1) * case size
            when 4 then (((bits >> 32) & 8388607) + least((bits >> 55) & 255, 1) * 8388608)
                * power(2::float8, greatest((bits >> 55) & 255, 1) - 150)
            else ((bits & 4503599627370495) + least((bits >> 52) & 2047, 1) * 4503599627370496)
                * power(2::float8, greatest((bits >> 52) & 2047, 1) - 1075)
        end
        from (
            select ('x' || encode(substr(bytes, place, size), 'hex'))::bit(64)::bigint as bits
            from (select packed || '' as bytes offset 0) whole,
                generate_series(1, length(packed), size) place
            offset 0
        ) numbers
    )
$$;

-- The scores of sentences that each add their contribution to the bias.
create or replace function implied_scores(bias double precision, contributions bytea)
returns double precision[] language sql immutable strict parallel safe as $$
    select array(
        select 1 / (1 + exp(-greatest(-700, least(700, bias + amount))))
        from unnest(fraudlang.unpack_floats(contributions, 8)) amount
    )
$$;

-- A row for each word. Its `head` is a word's number, and `spelling` is null if the text has it.
create or replace function words_of(parse parses)
returns table (
    number integer, sentence_number integer, start_char integer, end_char integer, head integer,
    relation integer, tag integer, spelling text
) language sql immutable parallel safe as $$
    select number::integer, (sum(shape & 1) over so_far)::integer,
        (sum(gap + size) over so_far)::integer - size, (sum(gap + size) over so_far)::integer,
        number::integer + nullif(coalesce((odd -> 2)::integer, (grammar & 63) - 32), 0),
        (grammar >> 6) / 17, (grammar >> 6) % 17, odd ->> 3
    from (
        select number, get_byte(bytes, place) as shape,
            get_byte(bytes, place + 1) * 256 + get_byte(bytes, place + 2) as grammar,
            case when get_byte(bytes, place) < 8 then odd_words -> (number - 1)::text end as odd
        from (select parse.words || '' as bytes, parse.odd_words #> '{}' as odd_words offset 0) whole,
            generate_series(0, length(bytes) - 1, 3) with ordinality places (place, number)
        offset 0
    ) word, lateral (
        select coalesce((odd -> 0)::integer, (shape >> 1) & 3) as gap,
            coalesce((odd -> 1)::integer, shape >> 3) as size
    ) span
    window so_far as (rows unbounded preceding)
$$;

create or replace function sentences_of(parse parses, cleaned text)
returns table (sentence_number integer, sentence text, start_char integer, end_char integer)
language sql immutable parallel safe as $$
    select sentence_number, substr(cleaned, start_char + 1, end_char - start_char), start_char, end_char
    from (
        select sentence_number, min(start_char) as start_char, max(end_char) as end_char
        from fraudlang.words_of(parse) group by 1 order by 1
    ) spans
$$;

create or replace function dependencies_of(parse parses, cleaned text)
returns table (
    sentence_number integer, word_number integer, relation text, head text, dependent text,
    head_pos text, dependent_pos text, start_char integer, end_char integer
) language sql immutable parallel safe as $$
    with words as materialized (
        select w.*, coalesce(spelling, substr(
            coalesce(pieces ->> (start_char / step), text), start_char % step + 1, end_char - start_char
        )) as word
        from (
            -- `substr` reads all of its text, so a long one is cut into pieces that overlap by a word.
            select cleaned || '' as text, step, case when length(cleaned) > step then (
                select jsonb_agg(substr(cleaned, place, step + 31))
                from generate_series(1, length(cleaned), step) place
            ) end as pieces
            from (select 300 + sqrt(octet_length(cleaned))::integer as step) piece
            offset 0
        ) whole, fraudlang.words_of(parse) w
    )
    select w.sentence_number, w.number, fraudlang.relation_name(w.relation), h.word, w.word,
        fraudlang.tag_name(h.tag), fraudlang.tag_name(w.tag), w.start_char, w.end_char
    from words w left join words h on h.number = w.head order by w.number
$$;
