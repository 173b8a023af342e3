-- Escalated records that no verdict has settled since.
create or replace view open_escalations as
select e.* from escalations e
where not exists (
    select from standing_verdicts v
    where v.subject = e.subject and label is not null
        and v.verdict_id is distinct from e.verdict_id
    offset 0
);
