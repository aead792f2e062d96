#include "rows/spool.h"

namespace mh {

void SpillFile::write(const void *data, size_t size) {
    if (!file_)
        file_ = in_context(owner_, [] { return BufFileCreateTemp(false); });
    used_ = true;
    // A file that outgrows a segment allocates.
    in_context(owner_, [&] { BufFileWrite(file_, const_cast<void *>(data), size); });
}

size_t SpillFile::read(void *data, size_t size) {
    if (!file_)
        return 0;
    if (!reading_ && in_context(owner_, [&] { return BufFileSeek(file_, 0, 0, SEEK_SET); }) != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not rewind temporary file"));
    reading_ = true;
    return BufFileRead(file_, data, size);
}

void SpillFile::close() {
    if (file_)
        BufFileClose(file_);
    file_ = nullptr;
    reading_ = false;
}

void RowSpool::put_away_tail() {
    put_away_ += tail_.count();
    if (kept_bytes_ + tail_.size() <= memory_limit_ && !file_.used()) {
        kept_bytes_ += tail_.size();
        RowBlock block = in_context(owner_, [] { return RowBlock(); });
        memcpy(block.room(tail_.size()), tail_.data_, tail_.size());
        block.size_ = tail_.size_;
        block.count_ = tail_.count_;
        kept_.push(block);
    } else {
        const std::array<size_t, 2> header = {tail_.size_, tail_.count_};
        file_.write(&header, sizeof(header));
        file_.write(tail_.data_, tail_.size());
    }
    tail_.clear();
}

const RowBlock *RowSpool::next_block() {
    CHECK_FOR_INTERRUPTS();
    reading_.clear();
    std::array<size_t, 2> header{};
    if (blocks_read_ < kept_.size()) {
        reading_.release();
        reading_ = kept_[blocks_read_++];
    } else if (file_.read(&header, sizeof(header)) == sizeof(header)) {
        if (file_.read(reading_.room(header[0]), header[0]) != header[0])
            ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("temporary file ends too early"));
        reading_.size_ = header[0];
        reading_.count_ = header[1];
    } else {
        file_.close();
        reading_.release();
        std::swap(reading_, tail_);
        kept_.clear();
        kept_bytes_ = put_away_ = blocks_read_ = 0;
    }
    if (reading_.empty())
        reading_.release();
    return reading_.empty() ? nullptr : &reading_;
}

const PackedRow *RowSpool::next() {
    if (offset_ == reading_.size()) {
        offset_ = 0;
        if (!next_block())
            return nullptr;
    }
    const PackedRow &row = reading_.at(offset_);
    offset_ += row.size();
    return &row;
}

}  // namespace mh
