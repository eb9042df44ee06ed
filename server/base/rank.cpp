#include "server/base/rank.h"

#include "server/base/hash.h"
#include "server/base/process.h"

#include <fcntl.h>
#include <unistd.h>

namespace offload {

namespace {

std::optional<uint64_t> number_in(const char* name) {
    return parse_number(environment_value(name).value_or(""));
}

std::string name_of_process(uint64_t process) {
    return std::string(
        trim(try_read_file("/proc/" + std::to_string(process) + "/comm").value_or("")));
}

/// Returns 0 if the parent is not known.
uint64_t parent_of(uint64_t process) {
    const std::string stat =
        try_read_file("/proc/" + std::to_string(process) + "/stat").value_or("");
    // The state and the parent follow the process's name, which may contain any character.
    const Strings fields = split(stat.substr(stat.rfind(')') + 1));
    return fields.size() > 1 ? parse_number(fields[1]).value_or(0) : 0;
}

/// `srun --pty bash` makes the shell task 0 of a job step. Commands that are typed there inherit
/// its variables, although they are not ranks of a job.
bool is_in_sruns_shell() {
    if (!environment_value("SLURM_PTY_PORT") || number_in("SLURM_PROCID") != 0U) {
        return false;
    }
    // A second srun that is started in that shell passes SLURM_PTY_PORT on to real ranks. Those
    // have no terminal.
    if (Descriptor(open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC))) {
        return name_of_process(getsid(0)) != "gdb-offload";
    }
    for (uint64_t process = getppid(); process > 1; process = parent_of(process)) {
        if (name_of_process(process).starts_with("slurmstepd")) {
            return false;
        }
    }
    return true;
}

/// The name is hashed, because Open MPI's variable is a secret key to the job's network.
std::string job_name(bool is_step) {
    std::string job;
    for (const char* name :
         {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "SLURM_JOB_ID", "PALS_APID"}) {
        job += environment_value(name).value_or("");
    }
    // Only srun's ranks share a step. Under mpirun, each daemon may be in a step of its own.
    if (is_step) {
        job += "." + environment_value("SLURM_STEP_ID").value_or("");
    }
    return job.empty() ? "" : content_hash(job);
}

std::optional<Rank> rank_in(const char* number_name, const char* count_name, bool is_step = false) {
    const auto number = number_in(number_name);
    const auto count = number_in(count_name);
    if (!number || !count || *number >= *count || *count > UINT32_MAX) {
        return std::nullopt;
    }
    return Rank{static_cast<uint32_t>(*number), static_cast<uint32_t>(*count), job_name(is_step)};
}

} // namespace

std::optional<Rank> own_rank() {
    if (auto rank = rank_in("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) {
        return rank;
    }
    const auto pals_rank = number_in("PALS_RANKID");
    // The shell of `srun --pty` may have PMI's variables too. MPI_LOCALNRANKS shows that MPICH's
    // own launcher set them.
    if (!pals_rank && !environment_value("MPI_LOCALNRANKS") && is_in_sruns_shell()) {
        return std::nullopt;
    }
    if (auto rank = rank_in("PMI_RANK", "PMI_SIZE")) {
        return rank;
    }
    if (pals_rank && *pals_rank < UINT32_MAX) {
        return Rank{static_cast<uint32_t>(*pals_rank), Rank::uncounted, job_name(false)};
    }
    // A batch script has SLURM_PROCID and SLURM_NTASKS too, but only srun sets a step's count.
    return rank_in("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true);
}

} // namespace offload
