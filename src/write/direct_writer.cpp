#include "base/settings.h"
#include "write/writer.h"

namespace mh {
namespace {

// What a column without a default takes, if its domain must see it.
Node *checked_null(const FormData_pg_attribute &column) {
    int32 typmod = column.atttypmod;
    const Oid base = getBaseTypeAndTypmod(column.atttypid, &typmod);
    if (base == column.atttypid)
        return nullptr;
    return coerce_to_domain(reinterpret_cast<Node *>(makeNullConst(base, typmod, column.attcollation)), base, typmod,
                            column.atttypid, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1, false);
}

class DirectWriter {
public:
    DirectWriter(Target &target, const WriteStep &step)
        : target_(target), step_(step), relation_(target.relation), state_(CreateExecutorState()) {
        state_->es_output_cid = GetCurrentCommandId(true);
        state_->es_snapshot = target.snapshot;
        InitResultRelInfo(result_, relation_, 0, nullptr, 0);
        CheckCmdReplicaIdentity(relation_, step.operation);
        if (step.operation != CMD_DELETE)
            ExecOpenIndices(result_, false);
    }

    void close() const {
        ExecCloseIndices(result_);
        ExecResetTupleTable(state_->es_tupleTable, false);
        FreeExecutorState(state_);
    }

    void delete_all() {
        while (const PackedRow *packed = step_.next()) {
            ItemPointerData ctid = ctid_of(packed->tag);
            TM_FailureData failure;
            check(table_tuple_delete(relation_, &ctid, state_->es_output_cid, state_->es_snapshot, InvalidSnapshot,
                                     true, &failure, false));
            target_.progress.count_written();
        }
    }

    void update_all() {
        TupleTableSlot *slot = new_slot();
        const Row row = {slot->tts_values, slot->tts_isnull};
        const Row given = target_.table.shape.new_row();
        const int width = target_.table.shape.width();
        while (const PackedRow *packed = step_.next())
            scratch_.use([&] {
                const Row &old = target_.fetch(packed->tag);
                std::copy_n(old.values, width, row.values);
                for (int column = 0; column < width; ++column)
                    row.nulls[column] = old.nulls[column] || !target_.table.shape.exists(column);
                step_.codec.unpack(*packed, given);
                row.copy(step_.assigned, given);
                form(slot);
                ItemPointerData ctid = ctid_of(packed->tag);
                check(compat::update_row(result_, &ctid, slot, state_));
                finish(*packed, slot);
            });
    }

    void insert_all() {
        constexpr size_t batch_bytes = 64 * 1024;
        prepare_defaults();
        RowBlock batch;
        BulkInsertState bulk = nullptr;
        while (const PackedRow *packed = step_.next()) {
            batch.add(*packed);
            if (batch.size() < batch_bytes && !row_by_row_)
                continue;
            if (!bulk && !row_by_row_)
                bulk = bulk_state();
            insert_batch(batch, bulk);
        }
        if (!batch.empty())
            insert_batch(batch, bulk);
        if (bulk)
            FreeBulkInsertState(bulk);
    }

private:
    struct Default {
        int column;
        ExprState *value;
    };

    // Without COPY's ring of buffers: as after an INSERT, the new rows stay in the cache.
    static BulkInsertState bulk_state() {
        BulkInsertState bulk = GetBulkInsertState();
        FreeAccessStrategy(std::exchange(bulk->strategy, nullptr));
        return bulk;
    }

    TupleTableSlot *new_slot() const {
        TupleTableSlot *slot = in_context(state_->es_query_cxt, [&] {
            return ExecAllocTableSlot(&state_->es_tupleTable, relation_->rd_att, &TTSOpsHeapTuple);
        });
        std::fill_n(slot->tts_isnull, relation_->rd_att->natts, true);
        return slot;
    }

    void prepare_defaults() {
        const Shape &shape = target_.table.shape;
        for (const int column : target_.table.data_columns) {
            if (contains(step_.assigned, column))
                continue;
            Node *value = build_column_default(relation_, column + 1);
            if (!value)
                value = checked_null(shape[column]);
            if (!value)
                continue;
            // Such a default may read the table, and must then find the rows before its own.
            row_by_row_ = row_by_row_ || contain_volatile_functions_not_nextval(value);
            defaults_.push({column, ExecPrepareExpr(reinterpret_cast<Expr *>(value), state_)});
        }
    }

    void insert_batch(RowBlock &batch, BulkInsertState bulk) {
        while (slots_.size() < batch.count())
            slots_.push(new_slot());
        scratch_.use([&] {
            TupleTableSlot **slot = slots_.begin();
            for (const PackedRow &packed : batch) {
                const Row row = {(*slot)->tts_values, (*slot)->tts_isnull};
                step_.codec.unpack(packed, row);
                for (const Default &value : defaults_)
                    row.values[value.column] =
                        ExecEvalExpr(value.value, GetPerTupleExprContext(state_), &row.nulls[value.column]);
                form(*slot++);
            }
            table_multi_insert(relation_, slots_.begin(), static_cast<int>(batch.count()), state_->es_output_cid, 0,
                               bulk);
            slot = slots_.begin();
            for (const PackedRow &packed : batch) {
                compat::insert_index_entries(result_, *slot, state_);
                finish(packed, *slot++);
            }
        });
        batch.clear();
    }

    // Makes a tuple of the slot's values and checks it. The values stay, so that nobody has to take it apart again.
    void form(TupleTableSlot *slot) const {
        ExecStoreHeapTuple(heap_form_tuple(relation_->rd_att, slot->tts_values, slot->tts_isnull), slot, true);
        slot->tts_nvalid = static_cast<AttrNumber>(relation_->rd_att->natts);
        slot->tts_tableOid = RelationGetRelid(relation_);
        if (relation_->rd_att->constr)
            ExecConstraints(result_, slot, state_);
    }

    void finish(const PackedRow &packed, TupleTableSlot *slot) const {
        if (step_.written)
            step_.written(packed, {slot->tts_values, slot->tts_isnull});
        ExecClearTuple(slot);
        ResetPerTupleExprContext(state_);
        target_.progress.count_written();
    }

    void check(TM_Result result) const {
        if (result == TM_Ok)
            return;
        if (result != TM_SelfModified)
            raise_concurrent_update(target_.table);
        ereport(ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
                errmsg("a row of table \"%s\" was changed by a function that the run called", target_.table.name),
                errhint("Neither the source nor the scope may write to the target."));
    }

    Target &target_;
    const WriteStep &step_;
    Relation relation_;
    EState *state_;
    ResultRelInfo *result_ = make<ResultRelInfo>();
    Scratch scratch_;
    Array<TupleTableSlot *> slots_;
    Array<Default> defaults_;
    bool row_by_row_ = false;
};

}  // namespace

// Foreign keys and deferrable constraints are triggers.
bool can_write_directly(const Target &target, Columns assigned) {
    Relation relation = target.relation;
    const Table &table = target.table;
    const TupleConstr *constraints = relation->rd_att->constr;
    if (!settings::direct_writes || relation->rd_rel->relkind != RELKIND_RELATION || relation->rd_rel->relispartition ||
        relation->rd_rel->relam != HEAP_TABLE_AM_OID || relation->trigdesc || relation->rd_rules ||
        relation->rd_rel->relrowsecurity || (constraints && compat::has_generated_columns(*constraints)))
        return false;
    const auto needs_sql = [&](int column) { return table.shape[column].attidentity == ATTRIBUTE_IDENTITY_ALWAYS; };
    const auto is_checked = [&](int column) {
        return needs_sql(column) || get_typtype(table.shape[column].atttypid) == TYPTYPE_DOMAIN;
    };
    return std::ranges::none_of(assigned, needs_sql) && std::ranges::none_of(table.layout.all_columns(), is_checked);
}

void write_directly(Target &target, const WriteStep &step) {
    DirectWriter writer(target, step);
    if (step.operation == CMD_INSERT)
        writer.insert_all();
    else if (step.operation == CMD_UPDATE)
        writer.update_all();
    else
        writer.delete_all();
    writer.close();
    CommandCounterIncrement();
}

}  // namespace mh
