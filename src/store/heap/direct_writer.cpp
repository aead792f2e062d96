#include "store/heap/direct_writer.h"

#include "store/heap/gate.h"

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

// Without COPY's ring of buffers: as after an INSERT, the new rows stay in the cache. The strategy is only handed to
// the buffer manager, to which null is the default one.
BulkInsertState bulk_state() {
    BulkInsertState bulk = GetBulkInsertState();
    FreeAccessStrategy(std::exchange(bulk->strategy, nullptr));
    return bulk;
}

}  // namespace

DirectWriter::DirectWriter(Target &target)
    : target_(target),
      shape_(target.table.shape),
      state_(CreateExecutorState()),
      defaults_(make_zeroed<Default>(shape_.width())),
      given_(shape_.new_row()) {
    state_->es_snapshot = target.snapshot;
    results_.resize(target.partitions().size());
    std::ranges::fill(results_, nullptr);
    if (!target.table.partitioned)
        turn_to(0);
}

void DirectWriter::turn_to(size_t partition) {
    relation_ = target_.partitions()[partition].relation;
    ResultRelInfo *&result = results_[partition];
    if (!result)
        in_context(state_->es_query_cxt, [&] {
            result = make<ResultRelInfo>();
            InitResultRelInfo(result, relation_, 0, nullptr, 0);
            ExecOpenIndices(result, false);
        });
    result_ = result;
}

void DirectWriter::expect_updates(const WriteStep &step) const {
    for (IndexInfo *index : std::span(result_->ri_IndexRelationInfo, result_->ri_NumIndices)) {
        index->ii_CheckedUnchanged = true;
        index->ii_IndexUnchanged = is_churned_by(*index, step);
    }
}

void DirectWriter::expect_inserts(int64 count, Columns provided) {
    constexpr double rows_per_setup_cost = 10;
    if (static_cast<double>(count) <= rows_per_setup_cost * parallel_setup_cost ||
        max_parallel_maintenance_workers == 0 || !IsUnderPostmaster || IsolationIsSerializable())
        return;
    inserts_in_parallel_mode_ = can_insert_in_parallel_mode(target_, provided);

    Array<Oid> indexes;
    Array<IndexInfo *> handed_over;
    for (int position = 0; position < std::min<int>(result_->ri_NumIndices, IndexEntries::most_indexes); ++position) {
        Relation index = result_->ri_IndexRelationDescs[position];
        if (!can_hand_over_index(target_, index))
            continue;
        indexes.push(RelationGetRelid(index));
        handed_over.push(result_->ri_IndexRelationInfo[position]);
    }
    // Otherwise one worker would only work in our place.
    if (indexes.size() < (inserts_in_parallel_mode_ ? 1 : 2))
        return;
    // The executor passes over such an index. These IndexInfos are ours alone, made by ExecOpenIndices. A deferred
    // entry misleads nobody: its row is not committed before close(), and the gate admits no code that reads the table.
    for (IndexInfo *info : handed_over)
        info->ii_ReadyForInserts = false;
    workers_ = make<IndexWorkers>(relation_, indexes, budget::index_entries.bytes());
}

void DirectWriter::close() const {
    if (workers_) {
        target_.progress.indexed_in_parallel = workers_->finish();
        CommandCounterIncrement();
    }
    if (bulk_)
        FreeBulkInsertState(bulk_);
    for (ResultRelInfo *result : results_)
        if (result)
            ExecCloseIndices(result);
    ExecResetTupleTable(state_->es_tupleTable, false);
    FreeExecutorState(state_);
}

void DirectWriter::write(const WriteStep &step) {
    for (const Target::Partition &partition : target_.partitions())
        CheckCmdReplicaIdentity(partition.relation, step.operation);
    Assert(step.operation == CMD_INSERT ? !target_.table.partitioned : !workers_ || !workers_->running());
    state_->es_output_cid = GetCurrentCommandId(true);
    if (step.operation == CMD_INSERT)
        insert_all(step);
    else if (step.operation == CMD_UPDATE)
        update_all(step);
    else
        delete_all(step);
    if (!IsInParallelMode())
        CommandCounterIncrement();
}

void DirectWriter::delete_all(const WriteStep &step) {
    while (const PackedRow *packed = step.next()) {
        turn_to(partition_number_of(packed->handle()));
        ItemPointerData ctid = ctid_of(packed->handle());
        TM_FailureData failure;
        check(table_tuple_delete(relation_, &ctid, state_->es_output_cid, state_->es_snapshot, InvalidSnapshot, true,
                                 &failure, false));
        count_written();
    }
}

void DirectWriter::update_all(const WriteStep &step) {
    TupleTableSlot *updated = slot(0);
    const Row row = {updated->tts_values, updated->tts_isnull};
    const int width = shape_.width();
    const ResultRelInfo *prepared = nullptr;
    if (workers_)
        workers_->expect_updates(step);
    while (const PackedRow *packed = step.next())
        scratch_.use([&] {
            turn_to(partition_number_of(packed->handle()));
            if (std::exchange(prepared, result_) != result_)
                expect_updates(step);
            const Row &old = target_.fetch(packed->handle());
            std::copy_n(old.values, width, row.values);
            for (int column = 0; column < width; ++column)
                row.nulls[column] = old.nulls[column] || !shape_.exists(column);
            step.codec.unpack(*packed, given_);
            row.copy(step.assigned, given_);
            form(updated);
            ItemPointerData ctid = ctid_of(packed->handle());
            bool moved = false;
            check(compat::update_row(result_, &ctid, updated, state_, moved));
            if (moved && workers_)
                workers_->add(updated, state_, CMD_UPDATE);
            finish(step, *packed, updated);
        });
}

void DirectWriter::insert_all(const WriteStep &step) {
    constexpr size_t batch_bytes = 64uz * 1024;
    defaulted_.clear();
    for (const int column : target_.table.data_columns)
        if (!contains(step.assigned, column) && default_of(column))
            defaulted_.push(column);
    if (workers_ && inserts_in_parallel_mode_)
        workers_->start();
    while (const PackedRow *packed = step.next()) {
        batch_.add(*packed);
        if (batch_.size() < batch_bytes)
            continue;
        if (!bulk_)
            bulk_ = in_context(state_->es_query_cxt, bulk_state);
        insert_batch(step);
    }
    if (!batch_.empty())
        insert_batch(step);
}

void DirectWriter::insert_batch(const WriteStep &step) {
    scratch_.use([&] {
        size_t number = 0;
        for (const PackedRow &packed : batch_) {
            TupleTableSlot *filled = slot(number++);
            const Row row = {filled->tts_values, filled->tts_isnull};
            std::fill_n(row.nulls, shape_.width(), true);
            step.codec.unpack(packed, row);
            for (const int column : defaulted_)
                row.values[column] =
                    ExecEvalExpr(defaults_[column].value, GetPerTupleExprContext(state_), &row.nulls[column]);
            form(filled);
        }
        table_multi_insert(relation_, slots_.begin(), static_cast<int>(number), state_->es_output_cid, 0, bulk_);
        number = 0;
        for (const PackedRow &packed : batch_) {
            compat::insert_index_entries(result_, slots_[number], state_);
            if (workers_)
                workers_->add(slots_[number], state_, CMD_INSERT);
            finish(step, packed, slots_[number++]);
        }
    });
    batch_.clear();
}

ExprState *DirectWriter::default_of(int column) {
    Default &found = defaults_[column];
    if (std::exchange(found.prepared, true))
        return found.value;
    in_context(state_->es_query_cxt, [&] {
        Node *value = build_column_default(relation_, column + 1);
        if (!value)
            value = checked_null(shape_[column]);
        found.value = value ? ExecPrepareExpr(reinterpret_cast<Expr *>(value), state_) : nullptr;
    });
    return found.value;
}

TupleTableSlot *DirectWriter::slot(size_t number) {
    if (number == slots_.size())
        slots_.push(in_context(state_->es_query_cxt, [&] {
            return ExecAllocTableSlot(&state_->es_tupleTable, shape_.descriptor(), &TTSOpsHeapTuple);
        }));
    return slots_[number];
}

// Makes a tuple of the slot's values and checks it. The values stay, so that nobody has to take it apart again:
// with tts_nvalid at the full width, nothing reads the slot's offset. Storing the tuple may toast a copy of it, but the
// values that we hold are equal to those, and an index detoasts what it is given.
void DirectWriter::form(TupleTableSlot *filled) const {
    ExecStoreHeapTuple(heap_form_tuple(relation_->rd_att, filled->tts_values, filled->tts_isnull), filled, true);
    filled->tts_nvalid = static_cast<AttrNumber>(relation_->rd_att->natts);
    filled->tts_tableOid = RelationGetRelid(relation_);
    if (relation_->rd_att->constr)
        ExecConstraints(result_, filled, state_);
}

void DirectWriter::finish(const WriteStep &step, const PackedRow &packed, TupleTableSlot *stored) {
    if (step.written)
        step.written(packed, {stored->tts_values, stored->tts_isnull});
    ExecClearTuple(stored);
    ResetPerTupleExprContext(state_);
    count_written();
}

// The WAL writer wakes too seldom to keep up by itself, and this backend would write the log in its place. The call is
// that of an asynchronous commit, and only asks for the log to be written up to a record that is complete.
void DirectWriter::count_written() {
    constexpr XLogRecPtr worth_a_write = XLogRecPtr{1024} * 1024;
    target_.progress.count_written();
    if (XactLastRecEnd < announced_ + worth_a_write)
        return;
    if (announced_ != InvalidXLogRecPtr)
        XLogSetAsyncXactLSN(XactLastRecEnd);
    announced_ = XactLastRecEnd;
}

void DirectWriter::check(TM_Result result) const {
    if (result == TM_Ok)
        return;
    if (result != TM_SelfModified)
        raise_concurrent_update(target_.table);
    ereport(ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
            errmsg("a row of table \"%s\" was changed by a function that the run called", target_.table.name),
            errhint("Neither the source nor the scope may write to the target."));
}

}  // namespace mh
