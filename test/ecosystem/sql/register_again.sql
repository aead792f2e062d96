-- For copies of the tables that came without their registrations.
SET ROLE keeper;
SELECT merge_history.register('shop.customer', key => '{id}', current_column => 'is_current', run_column => 'run_id',
    closed_run_column => 'closed_run_id', valid_from_column => 'valid_from', valid_to_column => 'valid_until');
SELECT merge_history.register('shop.orders', key => '{id}', order_column => 'at', event_time => true);
\ir register_product.sql
SELECT merge_history.register('shop.stock', history => false);
SELECT merge_history.register('shop.address', key => '{id}');
SELECT merge_history.register('shop.member', history => false, order_column => 'at');
SELECT merge_history.register('shop.ticket', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
\ir register_lease.sql
SELECT merge_history.register('shop.parcel', history => false);
