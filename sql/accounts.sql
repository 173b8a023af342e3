-- Accounts across texts and payments, the riskiest first.
-- Settings: limit (default: 100).
select * from fraudlang.accounts
order by risk desc nulls last, confirmed_fraud desc, ties desc, flagged desc, account
limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100);
