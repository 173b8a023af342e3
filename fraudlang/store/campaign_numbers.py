"""Keep the campaign numbers that rules name pointing at the same events."""

import json
from collections.abc import Mapping

from sqlalchemy import Connection

_HIGHEST = """
    select greatest(0, (select max(campaign) from campaign_members), (
        select max(number::bigint)
        from rules, jsonb_array_elements_text(conditions -> 'campaign') number
    ))
"""
_RENUMBER = """
    update rules set conditions = jsonb_set(conditions, '{campaign}', (
        select jsonb_agg(distinct coalesce(%(merged)s::jsonb ->> number, number))
        from jsonb_array_elements_text(conditions -> 'campaign') number
    ))
    where conditions -> 'campaign' ?| array(select jsonb_object_keys(%(merged)s::jsonb))
"""


def highest_number(connection: Connection) -> int:
    """Give the highest number in use. A rule keeps one in use after its campaign is gone."""
    return connection.exec_driver_sql(_HIGHEST).scalar_one()


def renumber_rules(connection: Connection, merged: Mapping[int, int]) -> None:
    """Point the rules on campaigns that have merged at the numbers that they merged into."""
    if merged:
        connection.exec_driver_sql(_RENUMBER, {"merged": json.dumps(merged)})
