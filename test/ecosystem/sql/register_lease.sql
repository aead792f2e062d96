SELECT merge_history.register('shop.lease', key => '{id}', period_column => 'during', dated_by => 'signed',
    overwrite_all => '{landlord}', inferred_column => 'guessed', tombstone_column => 'gone');
