SELECT merge_history.register('shop.product', key => '{sku}', current_column => 'live', valid_from_column => 'since',
    valid_to_column => 'until', version_column => 'version', open_end => '9999-12-31', end_offset => '1 day',
    time_zone => 'Pacific/Auckland', overwrite => '{label}');
