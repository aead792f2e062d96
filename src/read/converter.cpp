#include "read/converter.h"

namespace mh {

Converter::Converter(const Shape &shape, TupleDesc input, const Packing &packing)
    : row(shape.new_row()),
      shape_(shape),
      input_descriptor_(input),
      rule_(packing.rule),
      identifying_steps_(std::max(rule_.key_width, rule_.identifying_width)),
      can_skip_(rule_.skip_value_position != no_column || rule_.absent_position != no_column) {
    const auto is_text = [&](int position) {
        return position < input->natts && is_text_type(getBaseType(TupleDescAttr(input, position)->atttypid));
    };
    for (const PackedColumn &packed : packing.columns) {
        // A NULL that stands for the stored value must not meet a NOT NULL domain.
        const bool keeps_null = rule_.skip_nulls && steps_.size() >= rule_.key_width;
        steps_.push({packed.column, packed.position, plan_cast(packed.column, packed.position), keeps_null,
                     rule_.skip_value_position != no_column && is_text(packed.position)});
        if (steps_.size() <= identifying_steps_ && packed.position < input->natts)
            identifying_width_ = std::max(identifying_width_, packed.position + 1);
    }
    if (can_skip_)
        skipped = ColumnSet::make(shape.width());
    snapshot_is_text_ = rule_.snapshot_position != no_column && is_text(rule_.snapshot_position);
}

const Cast *Converter::plan_cast(int column, int position) {
    const Cast *cast = position >= PackedColumn::first_null_position
                           ? Cast::of_null(shape_[column])
                           : Cast::plan(*TupleDescAttr(input_descriptor_, position), shape_[column]);
    casts_ |= cast != nullptr;
    return cast;
}

bool Converter::is_parallel_safe() const {
    return std::ranges::all_of(steps_, [](const Step &step) { return !step.cast || step.cast->is_parallel_safe(); });
}

bool Converter::has_only_nulls(const Row &input) const {
    int nulls = 0;
    for (int position = 0; position < rule_.source_width; ++position) {
        if (position == rule_.snapshot_position)
            continue;
        if (!input.nulls[position])
            return false;
        ++nulls;
    }
    return nulls >= 2;
}

bool Converter::is_skipped(const Step &step, const Row &input) const {
    const bool has_marks = rule_.absent_position != no_column && !input.nulls[rule_.absent_position];
    if (bytea *absent = has_marks ? DatumGetByteaPP(input.values[rule_.absent_position]) : nullptr;
        absent && static_cast<size_t>(step.position) < VARSIZE_ANY_EXHDR(absent) && VARDATA_ANY(absent)[step.position])
        return true;
    return step.is_text && !input.nulls[step.position] &&
           datum_image_eq(input.values[step.position], input.values[rule_.skip_value_position], false, -1);
}

Datum Converter::snapshot_time(const Row &input) {
    if (input.nulls[rule_.snapshot_position])
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source has NULL in snapshot_column"),
                errdetail("The row has key %s.", shape_.show(key(&Step::column), row)),
                errhint("Give each row the time of its snapshot."));
    const Datum value = input.values[rule_.snapshot_position];
    if (!snapshot_is_text_)
        return value;
    const char *given = TextDatumGetCString(value);
    if (last_snapshot_text_.empty() || strcmp(given, last_snapshot_text_.begin()) != 0) {
        last_snapshot_ = input_value(given, TIMESTAMPTZOID, -1);
        last_snapshot_text_.clear();
        last_snapshot_text_.append({given, strlen(given) + 1});
    }
    return last_snapshot_;
}

void Converter::identify(TupleTableSlot *slot) {
    slot_getsomeattrs(slot, identifying_width_);
    take({steps_.begin(), identifying_steps_}, {slot->tts_values, slot->tts_isnull});
}

void Converter::convert(const Row &input, bool is_delete) {
    const std::span<const Step> steps = steps_;
    skipped.clear();
    take(is_delete ? steps.first(identifying_steps_) : steps, input);
    if (is_delete)
        for (const Step &step : steps.subspan(identifying_steps_))
            row.set_null(step.column);
}

void Converter::cast(const Step &step) {
    converting_ = &step;
    step.cast->apply(row.values[step.column], row.nulls[step.column]);
    converting_ = nullptr;
}

void Converter::take(std::span<const Step> steps, const Row &input) {
    const Row from = input_ = input;
    const Row to = row;
    for (const Step &step : steps) {
        if (step.position >= PackedColumn::first_null_position) {
            to.set_null(step.column);
            cast(step);
            continue;
        }
        if (can_skip_ && &step >= &steps_[rule_.key_width] && is_skipped(step, from)) {
            to.set_null(step.column);
            skipped.add(step.column);
            continue;
        }
        to.copy(step.column, from, step.position);
        if (step.cast && !(step.keeps_null && from.nulls[step.position]))
            cast(step);
    }
    for (size_t part = 0; part < rule_.required_order; ++part)
        if (to.nulls[steps_[rule_.key_width + part].column])
            raise_null_order(part == 0 ? "order_column" : "tiebreak_column",
                             shape_.name(steps_[rule_.key_width + part].column), shape_.show(key(&Step::column), row));
}

// The key's columns in the table, or its positions in the input.
Array<int> Converter::key(int Step::*side) const {
    Array<int> found;
    for (size_t part = 0; part < rule_.key_width; ++part)
        found.push(steps_[part].*side);
    return found;
}

void raise_null_order(const char *argument, const char *column, const char *key) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source has NULL in %s \"%s\"", argument, column),
            errdetail("The row has key %s.", key),
            errhint("Give each row a value there, for example with coalesce()."));
}

void Converter::explain(ErrorData &error) const {
    if (!converting_)
        return;
    // A plan's inner rows have no column names.
    TupleDesc named = CreateTupleDescCopy(input_descriptor_);
    for (const Step &step : std::span(steps_).first(rule_.key_width))
        TupleDescAttr(named, step.position)->attname = shape_[step.column].attname;
    blame_value(error, shape_.name(converting_->column), Shape(named).show(key(&Step::position), input_));
    if (const int position = rule_.snapshot_position;
        position != no_column && !input_.nulls[position] && is_about_the_data(error))
        error.message =
            psprintf("in snapshot %s: %s",
                     output_value(input_.values[position], TupleDescAttr(named, position)->atttypid), error.message);
}

void blame_value(ErrorData &error, const char *column, const char *key) {
    if (!is_about_the_data(error))
        return;
    error.message = psprintf("source value does not fit column \"%s\": %s", column, error.message);
    error.detail = psprintf("The row has key %s.%s%s", key, error.detail ? " " : "", error.detail ? error.detail : "");
    if (!error.hint)
        error.hint = pstrdup("Correct the value, or convert it in the source query.");
    error.column_name = pstrdup(column);
}

}  // namespace mh
