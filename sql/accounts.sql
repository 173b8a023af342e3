-- Accounts across texts and payments, the riskiest first.
-- Settings: limit (default: 100).
select * from fraudlang.riskiest_accounts(
    coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
);
