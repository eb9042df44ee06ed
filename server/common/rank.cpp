#include "server/common/rank.h"

#include "server/common/hash.h"
#include "server/common/process.h"

namespace offload {

std::optional<Rank> own_rank() {
    // A batch script has SLURM_PROCID and SLURM_NTASKS too, but only srun sets a step's count.
    for (const auto& [number_name, count_name] :
         {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
          {"PMI_RANK", "PMI_SIZE"},
          {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
        const auto number = parse_number(environment_value(number_name).value_or(""));
        const auto count = parse_number(environment_value(count_name).value_or(""));
        if (!number || !count || *number >= *count || *count > UINT32_MAX) {
            continue;
        }
        std::string job;
        for (const char* name :
             {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "SLURM_JOB_ID"}) {
            job += environment_value(name).value_or("");
        }
        // mpirun's daemons may each be in a step of their own.
        if (std::string_view(number_name) == "SLURM_PROCID") {
            job += "." + environment_value("SLURM_STEP_ID").value_or("");
        }
        // Hashed, since Open MPI's is a key to the job's network.
        return Rank{static_cast<uint32_t>(*number), static_cast<uint32_t>(*count),
                    job.empty() ? "" : content_hash(job)};
    }
    return std::nullopt;
}

} // namespace offload
