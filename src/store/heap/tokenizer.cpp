#include "store/heap/tokenizer.h"

#include "query/fragments.h"

namespace mh {

Array<Tokenizer::Link> Tokenizer::link(std::span<const TokenRule::Column> columns, Side side) {
    Array<Link> links;
    for (const TokenRule::Column &column : columns)
        links.push({column.on[target_side], column.on[side]});
    return links;
}

// In the source's order, on both sides.
Array<Tokenizer::Link> Tokenizer::link_compared(const TokenRule &rule, Side side) {
    if (rule.is_by_age())
        return link(rule.columns().first(rule.key_width), side);
    Array<TokenRule::Column> compared;
    for (const TokenRule::Column &column : rule.columns())
        if (column.compared)
            compared.push(column);
    std::ranges::sort(compared, {}, &TokenRule::Column::on);
    return link(compared, side);
}

Array<int> Tokenizer::columns_of(std::span<const Link> links) {
    Array<int> columns;
    for (const Link &each : links)
        columns.push(each.column);
    return columns;
}

Tokenizer::Tokenizer(const TokenRule &rule, Side side, Relation relation, const Shape &shape, const char *condition)
    : horizon_(rule.horizon),
      stored_shape_(relation->rd_att),
      walker_(stored_shape_.descriptor()),
      slot_(MakeSingleTupleTableSlot(stored_shape_.descriptor(), &TTSOpsVirtual)),
      stored_{slot_->tts_values, slot_->tts_isnull},
      row_(shape.new_row()),
      key_(link(rule.columns().first(rule.key_width), side)),
      compared_(link_compared(rule, side)),
      hash_(shape, columns_of(key_)),
      codec_(shape, columns_of(compared_), Toast::fetch),
      fingerprinter_(compared_.size()) {
    const auto read = [&](int column) { walker_.want(column); };
    if (side == source_side) {
        required_.push(key_[0].stored);
        for (const Link &order : link(rule.columns().subspan(rule.key_width, rule.required_order), side))
            required_.push(order.stored);
    }
    std::ranges::for_each(required_, read);
    std::ranges::for_each(key_, read, &Link::stored);

    const auto leads = [&](const Link &each) { return each.stored == &each - compared_.begin(); };
    if (compared_.size() == 1 && shape[compared_[0].column].attbyval)
        key_length_ = shape[compared_[0].column].attlen;
    else if (std::ranges::all_of(compared_, leads))
        copied_width_ = static_cast<int>(compared_.size());
    else
        std::ranges::for_each(compared_, read, &Link::stored);

    if (!condition)
        return;
    Expr *test = expression_planner(parse_condition(condition, [&](const char *name) {
        const int column = stored_shape_.find_exactly(name);
        const FormData_pg_attribute &about = stored_shape_[column];
        read(column);
        return reinterpret_cast<Node *>(
            makeVar(1, about.attnum, about.atttypid, about.atttypmod, about.attcollation, 0));
    }));
    condition_ = ExecInitQual(make_ands_implicit(test), nullptr);
    context_ = CreateStandaloneExprContext();
    context_->ecxt_scantuple = ExecStoreVirtualTuple(slot_);
}

// As far as needed. Gives the size of the compared columns if they can be copied.
std::optional<size_t> Tokenizer::take_apart(HeapTupleData &tuple) const {
    const auto width = static_cast<int>(HeapTupleHeaderGetNatts(tuple.t_data));
    if (width < copied_width_ || (copied_width_ > 0 && HeapTupleHasExternal(&tuple))) {
        heap_deform_tuple(&tuple, stored_shape_.descriptor(), stored_.values, stored_.nulls);
        return std::nullopt;
    }
    if (copied_width_ == 0 || copied_width_ == width) {
        walker_.walk(tuple, 0, 0, walker_.width(), stored_);
        return copied_width_ == 0 ? std::nullopt : std::optional<size_t>(tuple.t_len - tuple.t_data->t_hoff);
    }
    const size_t size = walker_.walk(tuple, 0, 0, copied_width_, stored_);
    walker_.walk(tuple, size, copied_width_, walker_.width(), stored_);
    return size;
}

void Tokenizer::take(std::span<const Link> links) const {
    for (const Link &each : links)
        row_.copy(each.column, stored_, each.stored);
}

bool Tokenizer::add(HeapTupleData &tuple, size_t position) {
    const std::optional<size_t> copied_bytes = take_apart(tuple);
    if (!ExecQual(condition_, context_))
        return false;
    take(key_);
    const bool is_doubted = (TransactionIdIsValid(horizon_) && !is_older(tuple, horizon_)) ||
                            std::ranges::any_of(required_, [&](int column) { return stored_.nulls[column]; });
    reinterpret_cast<Place *>(result_.data())[position + 1] = {hash_(row_), tuple.t_self.ip_posid, is_doubted};

    if (const int key = key_[0].column; key_length_ > 0) {
        fingerprints_[position] = {row_.nulls[key] ? 0 : significant_bits(row_.values[key], key_length_),
                                   row_.nulls[key]};
    } else if (copied_bytes) {
        codec_.pack(&tuple, *copied_bytes, packed_);
    } else {
        take(compared_);
        codec_.pack(row_, packed_);
    }
    return true;
}

PageTokens Tokenizer::tokens_of(PageScan &page) {
    size_t count = 0;
    size_t fingerprinted = 0;
    const auto take_fingerprints = [&] {
        if (packed_.empty())
            return;
        std::copy_n(fingerprinter_.with_fingerprints(packed_.rows()).fingerprints, packed_.count(),
                    &fingerprints_[fingerprinted]);
        fingerprinted += packed_.count();
        packed_.clear();
    };
    // One page can point at any amount of values out of line.
    for (; page.has_tuple(); take_fingerprints())
        scratch_.use([&] {
            CHECK_FOR_INTERRUPTS();
            while (page.has_tuple() && packed_.size() < 4uz * BLCKSZ) {
                HeapTupleData tuple = page.take_tuple();
                count += add(tuple, count);
            }
        });

    const PageTokens result({result_.data(), PageTokens::size_for(count)});
    result.places()[0] = {page.block(), InvalidOffsetNumber, false};
    make_tokens({fingerprints_.data(), count}, result.tokens().data());
    return result;
}

}  // namespace mh
