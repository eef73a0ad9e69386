#include "core/backends/ssh/sftp_tree.h"

#include "core/base/path.h"
#include "core/transport/ssh/sftp/sftp_pipeline.h"

namespace sandpiper::ssh_host {

Result<std::vector<Result<Listing>>> listBySftp(SftpPool &pool, const Call &call,
                                                const std::vector<std::string> &folders)
{
    std::vector<Result<Listing>> listings(folders.size());
    SP_TRY(pool.use(call, [&](sftp::Channel &channel) {
        sftp::Pipeline pipeline(channel);
        for (size_t place = 0; place < folders.size(); ++place)
            pipeline.list(folders[place],
                          [&listings, place](Result<Listing> listing) { listings[place] = std::move(listing); });
        return pipeline.run(call);
    }));
    return listings;
}

BulkReader sftpReaderOf(SftpPool &pool, const std::string &root)
{
    const auto fetch = [&pool, root](std::span<BulkReader::Wanted> wanted, const Call &call) {
        return pool.use(call, [&](sftp::Channel &channel) {
            sftp::Pipeline pipeline(channel);
            for (BulkReader::Wanted &file : wanted) {
                pipeline.read(path::join(root, file.entry->name), *file.entry->size,
                              [&file](Result<std::string> bytes) {
                                  if (bytes)
                                      file.contents = std::move(*bytes);
                              });
            }
            return pipeline.run(call);
        });
    };
    return {.fetch = fetch, .maxFiles = 5000};
}

} // namespace sandpiper::ssh_host
