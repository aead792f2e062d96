// A row's fingerprint is GHASH, the hash of AES-GCM, under a random key. Whatever two different rows hold, if they are
// at most n blocks of 16 bytes long, at most n + 1 of the 2^128 keys give them the same one. That holds as long as the
// rows do not depend on the key, so neither the key nor a fingerprint is ever stored or shown. A row whose values fit
// 16 bytes, without NULLs, is its own fingerprint.
#pragma once

#include "read/packing.h"

namespace mh {

struct Secrets {
    Fingerprint hash_key;
    Fingerprint cipher_key;
};

// Each backend draws its own. Its parallel workers adopt those.
const Secrets &secrets();
void adopt_secrets(const Secrets &given);

// Fingerprints are linear: those of two rows that swap a value can have the same sum as before. Their encryptions by
// AES cannot be told from independent random numbers, so these may be added up.
void make_tokens(std::span<const Fingerprint> fingerprints, Fingerprint *tokens);

class Fingerprinter {
public:
    // For rows of so many columns, which are all compared.
    explicit Fingerprinter(size_t width) : width_(width) {}
    // For rows that `codec` has packed. Each gets the fingerprint of a row that has only its compared columns.
    Fingerprinter(const Shape &shape, std::span<const PackedColumn> columns, const RowCodec &codec);

    size_t width() const { return width_; }

    // Unless the rows have theirs already. The fingerprints are good until the next call.
    PackedRows with_fingerprints(PackedRows rows);

private:
    size_t width_;  // of what is compared
    const RowCodec *whole_ = nullptr;
    const RowCodec *compared_ = nullptr;
    Row row_;
    RowBlock narrowed_;
    Array<Fingerprint> fingerprints_;
};

}  // namespace mh
