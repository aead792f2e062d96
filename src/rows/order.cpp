#include "rows/order.h"

namespace mh {
namespace {

bool equal_only_by_bits(const FormData_pg_attribute &attribute, const TypeCacheEntry &type) {
    if (!attribute.attbyval)
        return false;
    const Oid check = get_opfamily_proc(type.btree_opf, type.btree_opintype, type.btree_opintype, BTEQUALIMAGE_PROC);
    return check == F_BTEQUALIMAGE;
}

}  // namespace

RowOrder::RowOrder(const Shape &shape, Columns columns)
    : columns_(columns), support_(make_zeroed<SortSupportData>(columns.size())) {
    for (size_t index = 0; index < columns.size(); ++index) {
        const auto &attribute = shape[columns[index]];
        SortSupportData &support = support_[index];
        support.ssup_cxt = CurrentMemoryContext;
        support.ssup_collation = attribute.attcollation;
        support.ssup_nulls_first = true;
        PrepareSortSupportFromOrderingOp(less_than_operator(attribute.atttypid), &support);
    }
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

uint32 RowHash::operator()(const Row &row) const {
    constexpr uint64 golden_ratio = 0x9e3779b97f4a7c15;
    uint64 hash = 0;
    for (const Part &part : parts_) {
        uint64 bits = 1;
        if (!row.nulls[part.column]) {
            const Datum value = row.values[part.column];
            bits = part.function ? DatumGetUInt32(FunctionCall1Coll(part.function, part.collation, value))
                                 : significant_bits(value, part.length);
        }
        hash ^= bits;
        for (int round = 0; round < 2; ++round)
            hash = (hash ^ (hash >> 32)) * golden_ratio;
    }
    return static_cast<uint32>(hash >> 32);
}

}  // namespace mh
