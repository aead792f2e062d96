#include "versions/terms.h"

namespace mh {

Claim Claim::of(const RowCodec &codec, const PackedRow &packed) {
    return {codec.unpacked(packed), packed.skips(), packed.marks.has(Mark::is_delete), packed.tag};
}

bool Terms::is_placeholder(const Claim &claim) const {
    const Flag &inferred = table.inferred;
    if (inferred.is_odd(claim.row))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("source has a value in inferred_column that is not %s", inferred.show_values()),
                errdetail("Key %s has %s.", table.show_key(claim.row),
                          table.shape.show(std::array{inferred.column()}, claim.row)),
                errhint("Convert it in the source query."));
    return inferred.is_set(claim.row);
}

void Terms::drop_placeholders(Array<Claim> &claims) const {
    const auto holds_place = [&](const Claim &claim) { return is_placeholder(claim); };
    if (claims.size() > 1 && !std::ranges::all_of(claims, holds_place))
        claims.resize(std::remove_if(claims.begin(), claims.end(), holds_place) - claims.begin());
}

Claim Terms::combine(std::span<const Claim> claims, FunctionRef<bool(const Claim &)> would_apply,
                     bool &follows_delete) const {
    Claim last = claims.back();
    if (claims.size() == 1 || last.is_delete)
        return last;
    last.row = table.shape.copy_of(last.row);
    last.skips = ColumnSet::make(table.shape.width());
    for (const int column : provided)
        if (claims.back().skips.has(column))
            last.skips.add(column);
    for (size_t count = claims.size() - 1; count > 0 && would_apply(claims[count - 1]); --count) {
        const Claim &earlier = claims[count - 1];
        follows_delete = earlier.is_delete;
        if (follows_delete)
            break;
        for (const int column : provided) {
            if (!is_skipped(last, column) || is_skipped(earlier, column))
                continue;
            last.row.copy(column, earlier.row, column);
            last.skips.remove(column);
        }
    }
    return last;
}

Row Terms::resolve(const Claim &claim, const Row *kept) {
    const Row row = table.shape.copy_of(claim.row);
    table.inferred.set(row, table.inferred.is_set(row));
    if (kept)
        row.copy(carried, *kept);
    if (skipped_if_null.empty() && claim.skips.words.empty())
        return row;
    for (const int column : provided) {
        if (!is_skipped(claim, column) || column == table.inferred.column())
            continue;
        if (kept) {
            row.copy(column, *kept, column);
            continue;
        }
        if (claim.skips.has(column))
            defaults.fill(row, column);
        defaults.check_null(row, column);
    }
    return row;
}

void Terms::renew_skipped_surrogates(const Claim &claim, const Row &row) {
    for (const int column : table.surrogate_columns)
        if (contains(provided, column) && is_skipped(claim, column))
            defaults.fill(row, column);
}

Row Terms::with_fresh_surrogates(const Row &values, Columns among) {
    const Row row = table.shape.copy_of(values);
    for (const int column : table.surrogate_columns)
        if (contains(provided, column) && contains(among, column))
            defaults.fill(row, column);
    return row;
}

void Terms::fill_carried(const Row &row) {
    for (const int column : carried) {
        defaults.fill(row, column);
        defaults.check_null(row, column);
    }
}

Array<int> Terms::differing(Columns columns, const Row &left, const Row &right) const {
    return columns_where(columns, [&](int column) { return !table.content.same(column, left, right); });
}

Array<int> Terms::to_fill_in(Columns changed, const Row &stored) const {
    return columns_where(changed, [&](int column) {
        return fills_added_columns && stored.nulls[column] && contains(table.registration.added_columns, column);
    });
}

}  // namespace mh
