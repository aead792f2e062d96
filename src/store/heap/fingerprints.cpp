#include "store/heap/fingerprints.h"

#include <openssl/evp.h>
#include <openssl/modes.h>

#include "read/packer.h"

namespace mh {
namespace {

Secrets process_secrets;
EVP_CIPHER_CTX *cipher = nullptr;
GCM128_CONTEXT *ghash = nullptr;

// GCM gets the key of its hash, and a mask for the result, from a block cipher. Nothing is encrypted here.
void give_key(const unsigned char *, unsigned char *block, const void *key) { memcpy(block, key, sizeof(Fingerprint)); }

void take_fingerprint(const PackedRow &row, Fingerprint &fingerprint) {
    static constexpr std::array<unsigned char, 12> nonce = {};
    CRYPTO_gcm128_setiv(ghash, nonce.data(), nonce.size());
    CRYPTO_gcm128_aad(ghash, reinterpret_cast<const unsigned char *>(row.content()), row.content_size());
    CRYPTO_gcm128_tag(ghash, reinterpret_cast<unsigned char *>(fingerprint.data()), sizeof(fingerprint));
}

EVP_CIPHER_CTX *start_cipher(const Fingerprint &key) {
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    if (context && EVP_EncryptInit_ex(context, EVP_aes_128_ecb(), nullptr,
                                      reinterpret_cast<const unsigned char *>(key.data()), nullptr))
        return context;
    EVP_CIPHER_CTX_free(context);
    return nullptr;
}

// Values tell where they end, so zeros after them change nothing.
bool take_values(const PackedRow &row, size_t width, Fingerprint &fingerprint) {
    constexpr size_t most_columns = 8;
    const auto *words = reinterpret_cast<const uint64 *>(row.content());
    const size_t count = row.content_size() / sizeof(uint64);
    if (count > 4 || width > most_columns || static_cast<uint8>(row.content()[0]) != (1U << width) - 1 ||
        (count == 4 && words[3] != 0))
        return false;
    fingerprint = {words[1], count == 4 ? words[2] : 0};
    return true;
}

}  // namespace

const Secrets &secrets() {
    if (ghash)
        return process_secrets;
    Secrets drawn;
    if (!pg_strong_random(&drawn, sizeof(drawn)))
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
    adopt_secrets(drawn);
    return process_secrets;
}

void adopt_secrets(const Secrets &given) {
    Assert(!ghash);
    process_secrets = given;
    ghash = CRYPTO_gcm128_new(&process_secrets.hash_key, give_key);
    if (!ghash)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
}

void make_tokens(std::span<const Fingerprint> fingerprints, Fingerprint *tokens) {
    if (!cipher)
        cipher = start_cipher(secrets().cipher_key);
    const auto size = static_cast<int>(fingerprints.size_bytes());
    int made = 0;
    if (!cipher ||
        !EVP_EncryptUpdate(cipher, reinterpret_cast<unsigned char *>(tokens), &made,
                           reinterpret_cast<const unsigned char *>(fingerprints.data()), size) ||
        made != size)
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not use AES from OpenSSL"));
}

Fingerprinter::Fingerprinter(const Shape &shape, std::span<const PackedColumn> columns, const RowCodec &codec)
    : width_(only_compared(columns).size()) {
    const Array<PackedColumn> compared = only_compared(columns);
    if (compared.size() == columns.size())
        return;
    whole_ = &codec;
    compared_ = make<RowCodec>(codec_for(shape, compared));
    row_ = shape.new_row();
}

PackedRows Fingerprinter::with_fingerprints(PackedRows rows) {
    if (rows.fingerprints)
        return rows;
    secrets();
    narrowed_.clear();
    if (compared_)
        for (const PackedRow &row : rows) {
            whole_->unpack(row, row_);
            compared_->pack(row_, narrowed_);
        }
    fingerprints_.clear();
    for (const PackedRow &row : compared_ ? narrowed_.rows() : rows) {
        fingerprints_.push({});
        if (!take_values(row, width_, fingerprints_.back()))
            take_fingerprint(row, fingerprints_.back());
    }
    return {rows.data, rows.size, fingerprints_.begin()};
}

}  // namespace mh
