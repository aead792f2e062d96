#include "rows/content.h"

#include "base/control.h"
#include "rows/order.h"

namespace mh {
namespace {

struct Type {
    Oid oid;
    int length;
    bool by_value;
};

bool same_value(const Type &type, Datum left, Datum right);

Type type_of(Oid oid) {
    const TypeCacheEntry *entry = lookup_type_cache(oid, 0);
    return {oid, entry->typlen, entry->typbyval};
}

bool same_nullable(const Type &type, const Row &left, const Row &right, int index) {
    if (left.nulls[index] || right.nulls[index])
        return left.nulls[index] == right.nulls[index];
    return same_value(type, left.values[index], right.values[index]);
}

bool same_array(Oid, Datum left_value, Datum right_value) {
    ArrayType *left = DatumGetArrayTypeP(left_value);
    ArrayType *right = DatumGetArrayTypeP(right_value);
    // The lower bounds follow the dimensions.
    if (ARR_NDIM(left) != ARR_NDIM(right) ||
        memcmp(ARR_DIMS(left), ARR_DIMS(right), sizeof(int) * 2 * ARR_NDIM(left)) != 0)
        return false;
    const Type element = type_of(ARR_ELEMTYPE(left));
    ArrayIterator lefts = array_create_iterator(left, 0, nullptr);
    ArrayIterator rights = array_create_iterator(right, 0, nullptr);
    std::array<Datum, 2> values{};
    std::array<bool, 2> nulls{};
    const Row left_item = {&values[0], &nulls[0]};
    const Row right_item = {&values[1], &nulls[1]};
    while (array_iterate(lefts, left_item.values, left_item.nulls) &&
           array_iterate(rights, right_item.values, right_item.nulls))
        if (!same_nullable(element, left_item, right_item, 0))
            return false;
    return true;
}

bool same_composite(Oid type, Datum left_value, Datum right_value) {
    TupleDesc descriptor = lookup_rowtype_tupdesc(type, -1);
    const Row left = fields_of(left_value, descriptor);
    const Row right = fields_of(right_value, descriptor);
    bool same = true;
    for (int field = 0; same && field < descriptor->natts; ++field) {
        const auto *attribute = TupleDescAttr(descriptor, field);
        same = attribute->attisdropped || same_nullable(type_of(attribute->atttypid), left, right, field);
    }
    ReleaseTupleDesc(descriptor);
    return same;
}

bool same_range(TypeCacheEntry *range_type, const RangeType *left, const RangeType *right) {
    if (range_get_flags(left) != range_get_flags(right))
        return false;
    std::array<RangeBound, 2> lefts{};
    std::array<RangeBound, 2> rights{};
    bool empty = false;
    range_deserialize(range_type, left, &lefts[0], &lefts[1], &empty);
    range_deserialize(range_type, right, &rights[0], &rights[1], &empty);
    const Type element = type_of(range_type->rngelemtype->type_id);
    for (size_t bound = 0; !empty && bound < 2; ++bound)
        if (!lefts[bound].infinite && !same_value(element, lefts[bound].val, rights[bound].val))
            return false;
    return true;
}

bool same_multirange(Oid type, Datum left_value, Datum right_value) {
    TypeCacheEntry *range_type = lookup_type_cache(type, TYPECACHE_MULTIRANGE_INFO)->rngtype;
    const MultirangeType *left = DatumGetMultirangeTypeP(left_value);
    const MultirangeType *right = DatumGetMultirangeTypeP(right_value);
    if (left->rangeCount != right->rangeCount)
        return false;
    for (int index = 0; index < static_cast<int>(left->rangeCount); ++index)
        if (!same_range(range_type, multirange_get_range(range_type, left, index),
                        multirange_get_range(range_type, right, index)))
            return false;
    return true;
}

bool same_range_value(Oid type, Datum left, Datum right) {
    return same_range(lookup_type_cache(type, TYPECACHE_RANGE_INFO), DatumGetRangeTypeP(left),
                      DatumGetRangeTypeP(right));
}

template <PGFunction equal>
bool same_by_operator(Oid, Datum left, Datum right) {
    return DatumGetBool(DirectFunctionCall2(equal, left, right));
}

// A type's binary form holds all of its value, and none of what it stores beside that, like a geometry's bounding box.
bool same_when_sent(Oid type, Datum left, Datum right) {
    Oid send = InvalidOid;
    bool is_varlena = false;
    getTypeBinaryOutputInfo(type, &send, &is_varlena);
    std::array<Datum, 2> sent{};
    // It would convert text to the client's encoding, which may lack some characters.
    const int client_encoding = pg_get_client_encoding();
    SetClientEncoding(GetDatabaseEncoding());
    with_cleanup([&] { sent = {OidFunctionCall1(send, left), OidFunctionCall1(send, right)}; },
                 [&] { SetClientEncoding(client_encoding); });
    return datum_image_eq(sent[0], sent[1], false, -1);
}

bool is_sendable_type_of_extension(Oid type) {
    HeapTuple row = type >= FirstNormalObjectId ? SearchSysCache1(TYPEOID, ObjectIdGetDatum(type)) : nullptr;
    if (!row)
        return false;
    const bool can_send = OidIsValid(reinterpret_cast<Form_pg_type>(GETSTRUCT(row))->typsend);
    ReleaseSysCache(row);
    return can_send;
}

using Comparison = bool (*)(Oid type, Datum left, Datum right);

// For values whose bytes differ; null if that settles it.
Comparison comparison_for(Oid base_type) {
    if (base_type == NUMERICOID)
        return same_by_operator<numeric_eq>;
    if (base_type == FLOAT4OID)
        return same_by_operator<float4eq>;
    if (base_type == FLOAT8OID)
        return same_by_operator<float8eq>;
    if (base_type == JSONBOID)
        return same_by_operator<jsonb_eq>;
    if (type_is_array(base_type))
        return same_array;
    switch (get_typtype(base_type)) {
        case TYPTYPE_COMPOSITE:
            return same_composite;
        case TYPTYPE_RANGE:
            return same_range_value;
        case TYPTYPE_MULTIRANGE:
            return same_multirange;
        case TYPTYPE_BASE:
            return is_sendable_type_of_extension(base_type) ? same_when_sent : nullptr;
        default:
            return nullptr;
    }
}

bool same_bytes(const Type &type, Datum left, Datum right) {
    if (type.by_value)
        return significant_bits(left, type.length) == significant_bits(right, type.length);
    if (type.length > 0)
        return memcmp(DatumGetPointer(left), DatumGetPointer(right), type.length) == 0;
    // Equal as stored needs no detoasting.
    const size_t size = VARSIZE_ANY(DatumGetPointer(left));
    if (size == VARSIZE_ANY(DatumGetPointer(right)) && memcmp(DatumGetPointer(left), DatumGetPointer(right), size) == 0)
        return true;
    return datum_image_eq(left, right, false, type.length);
}

bool same_value(const Type &type, Datum left, Datum right) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (same_bytes(type, left, right))
        return true;
    const Oid base_type = getBaseType(type.oid);
    const Comparison same = comparison_for(base_type);
    return same && same(base_type, left, right);
}

}  // namespace

ContentRule::ContentRule(const Shape &shape) : shape_(shape), bytes_decide_(make_zeroed<bool>(shape.width())) {
    for (int column = 0; column < shape.width(); ++column)
        bytes_decide_[column] = shape.exists(column) && !comparison_for(getBaseType(shape[column].atttypid));
}

bool ContentRule::same(int column, const Row &left, const Row &right) const {
    const Type type = {shape_[column].atttypid, shape_[column].attlen, shape_[column].attbyval};
    if (bytes_decide_[column] && !left.nulls[column] && !right.nulls[column])
        return same_bytes(type, left.values[column], right.values[column]);
    return same_nullable(type, left, right, column);
}

}  // namespace mh
