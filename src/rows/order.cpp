#include "rows/order.h"

namespace mh {
namespace {

bool equal_only_by_bits(const FormData_pg_attribute &attribute, const TypeCacheEntry &type) {
    if (!attribute.attbyval)
        return false;
    const Oid check = get_opfamily_proc(type.btree_opf, type.btree_opintype, type.btree_opintype, BTEQUALIMAGE_PROC);
    return check == F_BTEQUALIMAGE;
}

void prepare_support(const FormData_pg_attribute &attribute, SortSupportData &support) {
    support.ssup_cxt = CurrentMemoryContext;
    support.ssup_collation = attribute.attcollation;
    support.ssup_nulls_first = true;
    PrepareSortSupportFromOrderingOp(less_than_operator(attribute.atttypid), &support);
}

}  // namespace

RowOrder::RowOrder(const Shape &shape, Columns columns)
    : columns_(columns), support_(make_zeroed<SortSupportData>(columns.size())) {
    for (size_t index = 0; index < columns.size(); ++index)
        prepare_support(shape[columns[index]], support_[index]);
}

// The backend marks the types that compare as integers, or abbreviate to them, by these comparators.
OrderPrefix::OrderPrefix(const Shape &shape, int column) : column_(column) {
    auto *support = make<SortSupportData>();
    support->abbreviate = true;
    prepare_support(shape[column], *support);
    if (support->abbrev_converter)
        abbreviation_ = support->comparator == ssup_datum_unsigned_cmp ? support : nullptr;
    else if (support->comparator == ssup_datum_signed_cmp || support->comparator == ssup_datum_int32_cmp)
        signed_bytes_ = shape[column].attlen;
}

uint64 OrderPrefix::operator()(const Row &row) const {
    if (row.nulls[column_])
        return 0;
    if (signed_bytes_ > 0)
        return significant_bits(row.values[column_], signed_bytes_) ^ (uint64{1} << 63);
    return abbreviation_ ? abbreviation_->abbrev_converter(row.values[column_], abbreviation_) : 0;
}

RowHash::RowHash(const Shape &shape, Columns columns) {
    for (const int column : columns) {
        const auto &attribute = shape[column];
        const TypeCacheEntry *type =
            lookup_type_cache(attribute.atttypid, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC);
        Part part = {column, attribute.attlen, attribute.attcollation, nullptr};
        if (!equal_only_by_bits(attribute, *type)) {
            possible_ = possible_ && OidIsValid(type->hash_proc);
            if (!possible_)
                return;
            part.function = make<FmgrInfo>();
            fmgr_info(type->hash_proc, part.function);
        }
        parts_.push(part);
    }
}

}  // namespace mh
