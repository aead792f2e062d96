#include "query/statement.h"

#include "base/budget.h"

namespace mh {
namespace {

struct Receiver : DestReceiver {
    Receiver(Work on_start, SlotHandler handler)
        : DestReceiver{receive, start, stop, stop, DestNone}, begin(on_start), handle(handler) {}

    static bool receive(TupleTableSlot *slot, DestReceiver *self) {
        const auto *receiver = static_cast<Receiver *>(self);
        // An error of the handler is not one of the statement.
        ErrorContextCallback *of_statement = std::exchange(error_context_stack, receiver->of_caller);
        receiver->scratch.use([&] { receiver->handle(slot); });
        error_context_stack = of_statement;
        return true;
    }
    static void start(DestReceiver *self, int, TupleDesc) { static_cast<Receiver *>(self)->begin(); }
    static void stop(DestReceiver *) {}

    Work begin;
    SlotHandler handle;
    Scratch scratch;
    ErrorContextCallback *of_caller = error_context_stack;
};

void check(int result) {
    if (result < 0)
        elog(ERROR, "SPI failed: %s", SPI_result_code_string(result));
}

}  // namespace

InputRows::InputRows(TupleDesc descriptor)
    : row(null_row(descriptor->natts)),
      descriptor_(descriptor),
      store_(tuplestore_begin_heap(false, false, std::max(work_mem, static_cast<int>(budget::batch.bytes() / 1024)))) {
    for (int column = 0; column < descriptor->natts; ++column)
        snprintf(NameStr(TupleDescAttr(descriptor, column)->attname), NAMEDATALEN, "c%d", column);
}

PlanCache::PlanCache() {
    on_delete_.arg = this;
    on_delete_.func = [](void *cache) {
        for (const Entry &entry : static_cast<PlanCache *>(cache)->entries_)
            SPI_freeplan(entry.plan);
    };
    MemoryContextRegisterResetCallback(owner_, &on_delete_);
}

SPIPlanPtr PlanCache::find(const char *sql) const {
    for (const Entry &entry : entries_)
        if (strcmp(entry.sql, sql) == 0)
            return entry.plan;
    return nullptr;
}

void PlanCache::keep(const char *sql, SPIPlanPtr plan) {
    constexpr size_t most_plans = 32;
    if (entries_.size() == most_plans)
        return;
    entries_.push({MemoryContextStrdup(owner_, sql), plan});
    check(SPI_keepplan(plan));
}

Statement &Statement::on(Oid relation) {
    binding_.relations.push(relation);
    return *this;
}

Statement &Statement::on(Oid relation, const Shape &shape) {
    require_same_columns(relation, shape);
    return on(relation);
}

Statement &Statement::returning(Oid type) {
    result_types_.push(type);
    return *this;
}

Statement &Statement::returning(const Shape &shape, Columns columns) {
    result_types_.reserve(result_types_.size() + columns.size());
    for (const int column : columns)
        returning(shape[column].atttypid);
    return *this;
}

Statement &Statement::with(Oid type, Datum value, bool null) {
    types_.push(type);
    values_.push(value);
    nulls_.push(null ? 'n' : ' ');
    return *this;
}

Statement &Statement::with_texts(std::span<const NullableDatum> values) {
    for (const NullableDatum &value : values)
        with(TEXTOID, value.value, value.isnull);
    return set(binding_.has_callers_sql, true);
}

List *Statement::prepare() {
    MemoryContext caller = CurrentMemoryContext;
    check(SPI_connect());
    if (input_) {
        auto *relation = make<EphemeralNamedRelationData>();
        constexpr double typical_batch = 1000;
        const double rows = cache_ ? typical_batch : static_cast<double>(tuplestore_tuple_count(input_->store_));
        relation->md = {const_cast<char *>(InputRows::name), InvalidOid, input_->descriptor_, ENR_NAMED_TUPLESTORE,
                        rows};
        relation->reldata = input_->store_;
        check(SPI_register_relation(relation));
    }
    plan_ = cache_ ? cache_->find(sql_) : kept_ ? kept_->find(sql_, static_cast<int>(types_.size())) : nullptr;
    if (plan_) {
        ++binding_.analyses;
    } else {
        const int options = cache_ ? CURSOR_OPT_GENERIC_PLAN : 0;
        with_binding(sql_, binding_, [&] {
            plan_ = SPI_prepare_cursor(sql_, static_cast<int>(types_.size()), types_.begin(), options);
        });
        if (!plan_)
            check(SPI_result);
        if (cache_)
            cache_->keep(sql_, plan_);
        if (kept_)
            kept_->offer(plan_);
    }
    MemoryContextSwitchTo(caller);
    return SPI_plan_get_plan_sources(plan_);
}

const Query *Statement::analysed() const {
    List *queries = source()->query_list;
    return source()->is_valid && list_length(queries) == 1 ? linitial_node(Query, queries) : nullptr;
}

TupleDesc Statement::describe() {
    if (!plan_)
        prepare();
    TupleDesc result = CreateTupleDescCopy(source()->resultDesc);
    result_types_.clear();
    for (int column = 0; column < result->natts; ++column)
        returning(TupleDescAttr(result, column)->atttypid);
    return result;
}

// SPI lets a statement's result change when it is analysed again.
void Statement::check_result(TupleDesc result) const {
    bool fits = result->natts == std::ssize(result_types_);
    for (int column = 0; fits && column < result->natts; ++column) {
        const Oid type = TupleDescAttr(result, column)->atttypid;
        fits = type == result_types_[column] || IsBinaryCoercible(type, getBaseType(result_types_[column]));
    }
    if (!fits)
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("the columns of a query changed while it was being prepared"),
                errdetail("The query is: %s", sql_), errhint("Retry the transaction."));
}

void Statement::check_only() {
    execute([] {});
}

ParamListInfo Statement::parameters() const {
    if (types_.empty())
        return nullptr;
    ParamListInfo list = makeParamList(static_cast<int>(types_.size()));
    for (size_t index = 0; index < types_.size(); ++index)
        list->params[index] = {values_[index], nulls_[index] == 'n', PARAM_FLAG_CONST, types_[index]};
    return list;
}

uint64 Statement::execute(Work body) {
    MemoryContext caller = CurrentMemoryContext;
    if (!plan_)
        prepare();
    int &options = source()->cursor_options;
    options = parallel_ ? options | CURSOR_OPT_PARALLEL_OK : options & ~CURSOR_OPT_PARALLEL_OK;
    // The plan cache hands this very string to the parser and the planner, which tells the statement from those of
    // triggers and functions.
    const char *text = source()->query_string;
    with_binding(text, binding_, [&] { with_steering(text, steering_, body); });
    const uint64 rows = SPI_processed;
    check(SPI_finish());
    MemoryContextSwitchTo(caller);
    plan_ = nullptr;
    return rows;
}

uint64 Statement::read(RowHandler handle) {
    return read_slots([&](TupleTableSlot *slot) { handle(row_of(slot)); });
}

uint64 Statement::read_slots(SlotHandler handle) {
    const auto check_types = [&] { check_result(source()->resultDesc); };
    Receiver receiver(check_types, handle);
    SPIExecuteOptions options = {};
    options.params = parameters();
    options.read_only = true;
    options.dest = &receiver;
    const uint64 rows = execute([&] { check(SPI_execute_plan_extended(plan_, &options)); });
    receiver.scratch.release();
    return rows;
}

uint64 Statement::run() {
    return execute([&] { check(SPI_execute_plan(plan_, values_.begin(), nulls_.begin(), false, 0)); });
}

uint64 Statement::write(RowHandler handle_returned) {
    const Scratch scratch;
    const uint64 rows = execute([&] {
        check(SPI_execute_snapshot(plan_, values_.begin(), nulls_.begin(), InvalidSnapshot, InvalidSnapshot, false,
                                   false, 0));
        const SPITupleTable *returned = SPI_tuptable;
        const uint64 processed = SPI_processed;
        if (!returned)
            return;
        check_result(returned->tupdesc);
        const Row row = null_row(returned->tupdesc->natts);
        for (uint64 index = 0; index < returned->numvals; ++index) {
            CHECK_FOR_INTERRUPTS();
            heap_deform_tuple(returned->vals[index], returned->tupdesc, row.values, row.nulls);
            scratch.use([&] { handle_returned(row); });
        }
        SPI_processed = processed;
    });
    scratch.release();
    return rows;
}

}  // namespace mh
