//! `collect`, and `check` on its bundles.

use std::fs;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};

use crate::cases::folders;
use crate::nodes::{cluster, compare, retries};
use crate::support::{Job, doctor_in, json, stored};

/// The whole archive as text, headers included.
fn unpacked(job: &Job) -> String {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(job.path().join("b.tar.gz")).unwrap()).read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// On a machine that has nothing but the bundle.
fn diagnosis_of(bundle: &Path) -> Value {
    let desk = Job::new(&[]);
    desk.write("ticket-4711.tgz", fs::read(bundle).unwrap());
    json(&desk.doctor().args(["check", "ticket-4711.tgz", "--format", "json"]).output().unwrap())["subjects"].take()
}

/// Equal but for the aliases that stand in `masked`.
fn assert_alike(original: &Value, masked: &Value, case: &Path) {
    match (original, masked) {
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).for_each(|(one, other)| assert_alike(one, other, case));
        }
        (Value::Object(one), Value::Object(other)) if one.keys().eq(other.keys()) => {
            one.values().zip(other.values()).for_each(|(one, other)| assert_alike(one, other, case));
        }
        (Value::String(one), Value::String(other)) if one != other => {
            let alias = r"host[a-z]+[\d\[\],-]*|(user|folder)\d+|domain\d+\.example|REMOVED|\d+(\.\d+){3}|\w*(:\w*){3,}|0x\w{16}";
            let aliases = regex::Regex::new(alias).unwrap();
            let pattern: Vec<String> = aliases.split(other).map(regex::escape).collect();
            let pattern = regex::Regex::new(&format!("(?s)^{}$", pattern.join(".+"))).unwrap();
            assert!(pattern.is_match(one), "{}:\n{one}\n{other}", case.display());
        }
        _ => assert_eq!(original, masked, "{}", case.display()),
    }
}

fn bundles_are_diagnosed_alike(kind: &str) {
    for case in folders(kind) {
        let scratch = Job::new(&[]);
        let bundle = scratch.path().join("b.tar.gz");
        doctor_in(&case).args(["collect", "input", "--no-host", "--output"]).arg(&bundle).assert().code(0).stderr("");
        let original =
            json(&doctor_in(&case).args(["check", "input", "--no-host", "--format", "json"]).output().unwrap());
        assert_alike(&original["subjects"], &diagnosis_of(&bundle), &case);
    }
}

#[test]
fn every_failure_is_diagnosed_alike() {
    bundles_are_diagnosed_alike("failures");
}

#[test]
fn every_other_case_is_diagnosed_alike() {
    ["founding", "builds", "recipes"].into_iter().for_each(bundles_are_diagnosed_alike);
}

const SCRIPT: &str = r#"#!/bin/bash
# Author: Zelda Quillfeather
#SBATCH --mail-user=zq.private@climate.wessex.ac.uk
#SBATCH --account=projmonsoon --nodelist=kestrel[014-017]
export CDSAPI_KEY=81234:plantedcds
export DB_PASSWORD='planted pass phrase'
setenv GLOBUS_TOKEN plantedcsh
MYPASS=pw1x
source ~/private.sh
curl -u zquill:plantedcurl -H "Authorization: Bearer plantedbearer" https://archive.wessex.ac.uk/get?key=plantedquery
wget ftp://ftpbob:plantedurl@192.0.2.77/era5.nc
git clone https://ghp_planted0123456789abcdefABCDEF@github.com/a/b
sshpass -p plantedssh scp out.nc zquill@stormvault:/scratch/projmonsoon/
echo Zk8Qp2Lm9Xw4Rt7Yb1Nc5Vd3Hs6J | upload
cat >id <<END
-----BEGIN OPENSSH PRIVATE KEY-----
plantedkeyline
-----END OPENSSH PRIVATE KEY-----
END
module load openmpi/4.1.4
export UCX_TLS=rc,sm UCX_IB_PKEY=0x8001
mpirun -x API_TOKEN=plantedoption --mca pml ucx /home/zquill/run/wrf.exe --password plantedword
"#;

const LOG: &str = "\
Job of yfenwick started at birchlogin, in /users/mharrow/ALBATROSS
using plantedenv and plantedcsh
{\"client_secret\": \"plantedjson\", \"from\": \"2001:db8:77::1234\"}
[kestrel014.hpc.wessex.ac.uk:4012] UCX  ERROR no active messages transport to kestrel015:77: 10.77.3.15 0c:42:a1:5e:11:07
Local host: kestrel016
";

#[test]
fn planted_secrets_and_names_are_not_in_the_bundle() {
    let private = "export UCX_NET_DEVICES=mlx5_0:1\nX=plantedsourced\n";
    let job = Job::new(&[
        ("run/job.sh", SCRIPT),
        ("run/job.out", LOG),
        ("run/notes", "plantedfile"),
        ("private.sh", private),
    ]);
    let environment = [
        ("USER", "yfenwick"),
        ("SLURM_SUBMIT_HOST", "birchlogin"),
        ("AWS_SECRET_ACCESS_KEY", "plantedenv"),
        ("UNRELATED", "plantedvariable"),
        ("OMPI_MCA_orte_precondition_transports", "plantedtransport"),
        ("I_MPI_ROOT", "/home/yfenwick/impi"),
        ("FI_PROVIDER", "verbs"),
    ];
    let arguments = ["collect", "run", "--host", "--remove", "albatross", "--output", "b.tar.gz"];
    let output = job.doctor().envs(environment).args(arguments).assert().code(0).stderr("");
    let listing = String::from_utf8_lossy(&output.get_output().stdout).into_owned();
    assert!(listing.contains("run/job.sh: whole") && listing.contains("nothing of MPI: run/notes"), "{listing}");

    let bundle = unpacked(&job);
    let planted = "planted pw1x Zk8Qp2 zelda quill zq.private wessex monsoon kestrel ftpbob stormvault yfenwick birchlogin \
                   mharrow albatross 192.0.2.77 10.77.3.15 db8:77 5e:11:07";
    let lines = bundle.to_lowercase();
    let found: Vec<_> = planted.split(' ').filter(|word| lines.contains(&word.to_lowercase())).collect();
    assert!(found.is_empty(), "{found:?} in {}", &bundle[bundle.find("#!/bin/bash").unwrap()..].replace('\0', ""));
    for kept in
        ["export UCX_TLS=rc,sm UCX_IB_PKEY=0x8001", "FI_PROVIDER=verbs", "[014-017]", "no active messages transport"]
    {
        assert!(bundle.contains(kept), "{kept}");
    }
}

#[test]
fn a_masked_peer_is_still_found_among_masked_nodes() {
    let job =
        Job::new(&[("job.out", &retries("Ethernet")), ("nodes.json", &compare(&cluster(9, |_| &[])).to_string())]);
    job.doctor().args(["collect", ".", "--no-host", "-o", "b.tar.gz"]).assert().code(0);
    assert!(!unpacked(&job).contains("node007") && !unpacked(&job).contains("10.4.0.7"));
    let diagnosis = diagnosis_of(&job.path().join("b.tar.gz")).to_string();
    assert!(regex::regex!(r"Suspect host[a-z]007").is_match(&diagnosis), "{diagnosis}");
}

#[test]
fn of_a_long_log_only_the_error_and_the_end_are_taken() {
    let steps =
        |range: std::ops::Range<u32>| range.map(|step| format!("Timing for main: step {step}\n")).collect::<String>();
    let job = Job::new(&[("rsl.error.0000", &[steps(0..9000), retries("Ethernet"), steps(9000..18000)].concat())]);
    job.doctor().args(["collect", ".", "--no-host", "-o", "b.tar.gz"]).assert().code(0);
    let bundle = unpacked(&job);
    assert!(bundle.contains("step 8999\n") && bundle.contains("step 17999\n") && bundle.len() < 20_000);
}

#[test]
fn an_existing_file_is_never_replaced() {
    let job = Job::new(&[("job.sh", SCRIPT)]);
    job.doctor().args(["collect", "job.sh", "-o", "job.sh"]).assert().code(2);
    assert_eq!(fs::read_to_string(job.path().join("job.sh")).unwrap(), SCRIPT);
}

#[test]
fn version_1_still_opens_even_unpacked_and_a_newer_one_is_refused() {
    let subjects = diagnosis_of(&stored("bundle-1.tar.gz"));
    assert_eq!(
        json!([subjects[0]["mpi"]["title"], subjects[0]["verdicts"]["tcp"]]),
        json!(["Open MPI 4.1.4", "relaunch"])
    );
    assert!(subjects[0]["libraries"].to_string().contains("libmpi.so.40"));

    let job = Job::new(&[]);
    let archive = flate2::read::GzDecoder::new(fs::File::open(stored("bundle-1.tar.gz")).unwrap());
    tar::Archive::new(archive).unpack(job.path()).unwrap();
    assert_eq!(job.report(&[])["subjects"], subjects);

    let name = "mpi-doctor-bundle/bundle.json";
    let old = fs::read_to_string(job.path().join(name)).unwrap();
    let newer = old.replace("\"bundle_version\":1", "\"bundle_version\":2");
    for (text, message) in [(newer.as_str(), "use a newer mpi-doctor"), (&old[..500], "cut short")] {
        job.write(name, text);
        let output = job.doctor().args(["check", "."]).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(message));
    }
}
