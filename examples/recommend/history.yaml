# A made-up week, in the form that `podfit snapshot --prometheus URL` writes.
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: web}
spec:
  target: Deployment/web
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  spreadOver: 4
  cpu: [
    {at: 0h, value: 97m}, {at: 4h, value: 250m}, {at: 8h, value: 580m}, {at: 12h, value: 719m}, {at: 16h, value: 557m},
    {at: 20h, value: 259m}, {at: 24h, value: 105m}, {at: 28h, value: 272m}, {at: 32h, value: 606m}, {at: 36h, value: 725m},
    {at: 40h, value: 590m}, {at: 44h, value: 255m}, {at: 48h, value: 96m}, {at: 52h, value: 250m}, {at: 56h, value: 567m},
    {at: 60h, value: 788m}, {at: 64h, value: 611m}, {at: 68h, value: 272m}, {at: 72h, value: 104m}, {at: 76h, value: 253m},
    {at: 80h, value: 574m}, {at: 84h, value: 761m}, {at: 88h, value: 604m}, {at: 92h, value: 274m}, {at: 96h, value: 105m},
    {at: 100h, value: 249m}, {at: 104h, value: 595m}, {at: 108h, value: 765m}, {at: 112h, value: 588m}, {at: 116h, value: 252m},
    {at: 120h, value: 100m}, {at: 124h, value: 250m}, {at: 128h, value: 618m}, {at: 132h, value: 783m}, {at: 136h, value: 591m},
    {at: 140h, value: 256m}, {at: 144h, value: 105m}, {at: 148h, value: 265m}, {at: 152h, value: 614m}, {at: 156h, value: 781m},
    {at: 160h, value: 588m}, {at: 164h, value: 260m}, {at: 168h, value: 101m},
  ]
  memory: [
    {at: 0h, value: 377Mi}, {at: 4h, value: 393Mi}, {at: 8h, value: 459Mi}, {at: 12h, value: 519Mi}, {at: 16h, value: 444Mi},
    {at: 20h, value: 388Mi}, {at: 24h, value: 386Mi}, {at: 28h, value: 399Mi}, {at: 32h, value: 472Mi}, {at: 36h, value: 498Mi},
    {at: 40h, value: 461Mi}, {at: 44h, value: 434Mi}, {at: 48h, value: 366Mi}, {at: 52h, value: 406Mi}, {at: 56h, value: 453Mi},
    {at: 60h, value: 508Mi}, {at: 64h, value: 457Mi}, {at: 68h, value: 403Mi}, {at: 72h, value: 391Mi}, {at: 76h, value: 401Mi},
    {at: 80h, value: 473Mi}, {at: 84h, value: 524Mi}, {at: 88h, value: 447Mi}, {at: 92h, value: 388Mi}, {at: 96h, value: 368Mi},
    {at: 100h, value: 423Mi}, {at: 104h, value: 477Mi}, {at: 108h, value: 484Mi}, {at: 112h, value: 460Mi}, {at: 116h, value: 394Mi},
    {at: 120h, value: 378Mi}, {at: 124h, value: 388Mi}, {at: 128h, value: 481Mi}, {at: 132h, value: 524Mi}, {at: 136h, value: 496Mi},
    {at: 140h, value: 422Mi}, {at: 144h, value: 401Mi}, {at: 148h, value: 386Mi}, {at: 152h, value: 458Mi}, {at: 156h, value: 528Mi},
    {at: 160h, value: 486Mi}, {at: 164h, value: 406Mi}, {at: 168h, value: 400Mi},
  ]
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: worker}
spec:
  target: Deployment/worker
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  cpu: [
    {at: 0h, value: 771m}, {at: 4h, value: 369m}, {at: 8h, value: 69m}, {at: 12h, value: 58m}, {at: 16h, value: 70m},
    {at: 20h, value: 340m}, {at: 24h, value: 749m}, {at: 28h, value: 375m}, {at: 32h, value: 70m}, {at: 36h, value: 56m},
    {at: 40h, value: 67m}, {at: 44h, value: 341m}, {at: 48h, value: 786m}, {at: 52h, value: 349m}, {at: 56h, value: 69m},
    {at: 60h, value: 57m}, {at: 64h, value: 75m}, {at: 68h, value: 352m}, {at: 72h, value: 733m}, {at: 76h, value: 337m},
    {at: 80h, value: 67m}, {at: 84h, value: 58m}, {at: 88h, value: 72m}, {at: 92h, value: 340m}, {at: 96h, value: 718m},
    {at: 100h, value: 355m}, {at: 104h, value: 69m}, {at: 108h, value: 64m}, {at: 112h, value: 68m}, {at: 116h, value: 357m},
    {at: 120h, value: 785m}, {at: 124h, value: 351m}, {at: 128h, value: 75m}, {at: 132h, value: 60m}, {at: 136h, value: 69m},
    {at: 140h, value: 352m}, {at: 144h, value: 718m}, {at: 148h, value: 352m}, {at: 152h, value: 69m}, {at: 156h, value: 63m},
    {at: 160h, value: 74m}, {at: 164h, value: 355m}, {at: 168h, value: 717m},
  ]
  memory: [
    {at: 0h, value: 971Mi}, {at: 4h, value: 872Mi}, {at: 8h, value: 675Mi}, {at: 12h, value: 581Mi}, {at: 16h, value: 731Mi},
    {at: 20h, value: 861Mi}, {at: 24h, value: 946Mi}, {at: 28h, value: 946Mi}, {at: 32h, value: 705Mi}, {at: 36h, value: 635Mi},
    {at: 40h, value: 692Mi}, {at: 44h, value: 943Mi}, {at: 48h, value: 1018Mi}, {at: 52h, value: 931Mi}, {at: 56h, value: 721Mi},
    {at: 60h, value: 600Mi}, {at: 64h, value: 666Mi}, {at: 68h, value: 869Mi}, {at: 72h, value: 1045Mi}, {at: 76h, value: 943Mi},
    {at: 80h, value: 736Mi}, {at: 84h, value: 588Mi}, {at: 88h, value: 713Mi}, {at: 92h, value: 932Mi}, {at: 96h, value: 1017Mi},
    {at: 100h, value: 934Mi}, {at: 104h, value: 702Mi}, {at: 108h, value: 611Mi}, {at: 112h, value: 716Mi}, {at: 116h, value: 875Mi},
    {at: 120h, value: 2732Mi}, {at: 124h, value: 949Mi}, {at: 128h, value: 664Mi}, {at: 132h, value: 634Mi}, {at: 136h, value: 739Mi},
    {at: 140h, value: 918Mi}, {at: 144h, value: 945Mi}, {at: 148h, value: 943Mi}, {at: 152h, value: 669Mi}, {at: 156h, value: 634Mi},
    {at: 160h, value: 714Mi}, {at: 164h, value: 853Mi}, {at: 168h, value: 960Mi},
  ]
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: orders}
spec:
  target: Deployment/orders
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  cpu: [
    {at: 0h, value: 91m}, {at: 4h, value: 141m}, {at: 8h, value: 247m}, {at: 12h, value: 305m}, {at: 16h, value: 232m},
    {at: 20h, value: 132m}, {at: 24h, value: 95m}, {at: 28h, value: 132m}, {at: 32h, value: 251m}, {at: 36h, value: 277m},
    {at: 40h, value: 249m}, {at: 44h, value: 145m}, {at: 48h, value: 94m}, {at: 52h, value: 141m}, {at: 56h, value: 251m},
    {at: 60h, value: 280m}, {at: 64h, value: 245m}, {at: 68h, value: 137m}, {at: 72h, value: 94m}, {at: 76h, value: 145m},
    {at: 80h, value: 239m}, {at: 84h, value: 291m}, {at: 88h, value: 226m}, {at: 92h, value: 132m}, {at: 96h, value: 91m},
    {at: 100h, value: 140m}, {at: 104h, value: 251m}, {at: 108h, value: 294m}, {at: 112h, value: 230m}, {at: 116h, value: 138m},
    {at: 120h, value: 93m}, {at: 124h, value: 140m}, {at: 128h, value: 226m}, {at: 132h, value: 302m}, {at: 136h, value: 249m},
    {at: 140h, value: 133m}, {at: 144h, value: 90m}, {at: 148h, value: 138m}, {at: 152h, value: 248m}, {at: 156h, value: 283m},
    {at: 160h, value: 232m}, {at: 164h, value: 140m}, {at: 168h, value: 95m},
  ]
  memory: [
    {at: 0h, value: 1189Mi}, {at: 4h, value: 1204Mi}, {at: 8h, value: 1306Mi}, {at: 12h, value: 1360Mi}, {at: 16h, value: 1289Mi},
    {at: 20h, value: 1252Mi}, {at: 24h, value: 1304Mi}, {at: 28h, value: 1304Mi}, {at: 32h, value: 1221Mi}, {at: 36h, value: 1359Mi},
    {at: 40h, value: 1241Mi}, {at: 44h, value: 1233Mi}, {at: 48h, value: 1300Mi}, {at: 52h, value: 1251Mi}, {at: 56h, value: 1334Mi},
    {at: 60h, value: 1248Mi}, {at: 64h, value: 1345Mi}, {at: 68h, value: 1213Mi}, {at: 72h, value: 1197Mi}, {at: 76h, value: 1262Mi},
    {at: 80h, value: 1263Mi}, {at: 84h, value: 1307Mi}, {at: 88h, value: 1350Mi}, {at: 92h, value: 1294Mi}, {at: 96h, value: 1176Mi},
    {at: 100h, value: 1234Mi}, {at: 104h, value: 1294Mi}, {at: 108h, value: 1298Mi}, {at: 112h, value: 1321Mi}, {at: 116h, value: 1260Mi},
    {at: 120h, value: 1186Mi}, {at: 124h, value: 1224Mi}, {at: 128h, value: 1341Mi}, {at: 132h, value: 1278Mi}, {at: 136h, value: 1329Mi},
    {at: 140h, value: 1336Mi}, {at: 144h, value: 1269Mi}, {at: 148h, value: 1289Mi}, {at: 152h, value: 1304Mi}, {at: 156h, value: 1271Mi},
    {at: 160h, value: 1351Mi}, {at: 164h, value: 1258Mi}, {at: 168h, value: 1312Mi},
  ]
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: search}
spec:
  target: Deployment/search
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  hidden:
  - {from: 0s, to: 7d, cause: Throttled, cpuLimit: 500m, share: 0.3}
  - {from: 2d12h, to: 2d12h5m, cause: OOMKilled, memoryLimit: 1Gi, kills: 2}
  - {from: 5d, to: 5d5m, cause: OOMKilled, memoryLimit: 1Gi, kills: 2}
  cpu: [
    {at: 0h, value: 147m}, {at: 4h, value: 227m}, {at: 8h, value: 365m}, {at: 12h, value: 426m}, {at: 16h, value: 350m},
    {at: 20h, value: 208m}, {at: 24h, value: 155m}, {at: 28h, value: 214m}, {at: 32h, value: 359m}, {at: 36h, value: 402m},
    {at: 40h, value: 335m}, {at: 44h, value: 208m}, {at: 48h, value: 156m}, {at: 52h, value: 209m}, {at: 56h, value: 370m},
    {at: 60h, value: 414m}, {at: 64h, value: 356m}, {at: 68h, value: 214m}, {at: 72h, value: 152m}, {at: 76h, value: 207m},
    {at: 80h, value: 348m}, {at: 84h, value: 442m}, {at: 88h, value: 339m}, {at: 92h, value: 222m}, {at: 96h, value: 147m},
    {at: 100h, value: 212m}, {at: 104h, value: 332m}, {at: 108h, value: 396m}, {at: 112h, value: 372m}, {at: 116h, value: 226m},
    {at: 120h, value: 155m}, {at: 124h, value: 226m}, {at: 128h, value: 372m}, {at: 132h, value: 403m}, {at: 136h, value: 356m},
    {at: 140h, value: 217m}, {at: 144h, value: 151m}, {at: 148h, value: 229m}, {at: 152h, value: 364m}, {at: 156h, value: 444m},
    {at: 160h, value: 336m}, {at: 164h, value: 221m}, {at: 168h, value: 153m},
  ]
  memory: [
    {at: 0h, value: 618Mi}, {at: 4h, value: 633Mi}, {at: 8h, value: 674Mi}, {at: 12h, value: 656Mi}, {at: 16h, value: 732Mi},
    {at: 20h, value: 712Mi}, {at: 24h, value: 753Mi}, {at: 28h, value: 805Mi}, {at: 32h, value: 811Mi}, {at: 36h, value: 797Mi},
    {at: 40h, value: 813Mi}, {at: 44h, value: 846Mi}, {at: 48h, value: 902Mi}, {at: 52h, value: 966Mi}, {at: 56h, value: 981Mi},
    {at: 60h, value: 593Mi}, {at: 64h, value: 617Mi}, {at: 68h, value: 673Mi}, {at: 72h, value: 655Mi}, {at: 76h, value: 689Mi},
    {at: 80h, value: 678Mi}, {at: 84h, value: 716Mi}, {at: 88h, value: 772Mi}, {at: 92h, value: 810Mi}, {at: 96h, value: 827Mi},
    {at: 100h, value: 826Mi}, {at: 104h, value: 911Mi}, {at: 108h, value: 901Mi}, {at: 112h, value: 874Mi}, {at: 116h, value: 887Mi},
    {at: 120h, value: 634Mi}, {at: 124h, value: 661Mi}, {at: 128h, value: 681Mi}, {at: 132h, value: 680Mi}, {at: 136h, value: 680Mi},
    {at: 140h, value: 685Mi}, {at: 144h, value: 722Mi}, {at: 148h, value: 742Mi}, {at: 152h, value: 833Mi}, {at: 156h, value: 854Mi},
    {at: 160h, value: 868Mi}, {at: 164h, value: 828Mi}, {at: 168h, value: 860Mi},
  ]
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: db}
spec:
  target: StatefulSet/db
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  cpu: [
    {at: 0h, value: 195m}, {at: 4h, value: 277m}, {at: 8h, value: 372m}, {at: 12h, value: 466m}, {at: 16h, value: 396m},
    {at: 20h, value: 264m}, {at: 24h, value: 211m}, {at: 28h, value: 255m}, {at: 32h, value: 389m}, {at: 36h, value: 432m},
    {at: 40h, value: 369m}, {at: 44h, value: 248m}, {at: 48h, value: 196m}, {at: 52h, value: 251m}, {at: 56h, value: 367m},
    {at: 60h, value: 477m}, {at: 64h, value: 378m}, {at: 68h, value: 275m}, {at: 72h, value: 205m}, {at: 76h, value: 270m},
    {at: 80h, value: 395m}, {at: 84h, value: 474m}, {at: 88h, value: 405m}, {at: 92h, value: 269m}, {at: 96h, value: 201m},
    {at: 100h, value: 269m}, {at: 104h, value: 398m}, {at: 108h, value: 453m}, {at: 112h, value: 388m}, {at: 116h, value: 252m},
    {at: 120h, value: 208m}, {at: 124h, value: 262m}, {at: 128h, value: 367m}, {at: 132h, value: 432m}, {at: 136h, value: 405m},
    {at: 140h, value: 255m}, {at: 144h, value: 197m}, {at: 148h, value: 268m}, {at: 152h, value: 404m}, {at: 156h, value: 441m},
    {at: 160h, value: 382m}, {at: 164h, value: 260m}, {at: 168h, value: 189m},
  ]
  memory: [
    {at: 0h, value: 3031Mi}, {at: 4h, value: 2756Mi}, {at: 8h, value: 3139Mi}, {at: 12h, value: 2875Mi}, {at: 16h, value: 2852Mi},
    {at: 20h, value: 3047Mi}, {at: 24h, value: 3013Mi}, {at: 28h, value: 2831Mi}, {at: 32h, value: 2994Mi}, {at: 36h, value: 2992Mi},
    {at: 40h, value: 3053Mi}, {at: 44h, value: 2814Mi}, {at: 48h, value: 3013Mi}, {at: 52h, value: 3099Mi}, {at: 56h, value: 3049Mi},
    {at: 60h, value: 3152Mi}, {at: 64h, value: 3131Mi}, {at: 68h, value: 2883Mi}, {at: 72h, value: 3021Mi}, {at: 76h, value: 3042Mi},
    {at: 80h, value: 3006Mi}, {at: 84h, value: 2859Mi}, {at: 88h, value: 3018Mi}, {at: 92h, value: 3070Mi}, {at: 96h, value: 2832Mi},
    {at: 100h, value: 2977Mi}, {at: 104h, value: 3117Mi}, {at: 108h, value: 3036Mi}, {at: 112h, value: 2810Mi}, {at: 116h, value: 2971Mi},
    {at: 120h, value: 2815Mi}, {at: 124h, value: 3051Mi}, {at: 128h, value: 3033Mi}, {at: 132h, value: 2931Mi}, {at: 136h, value: 3116Mi},
    {at: 140h, value: 2969Mi}, {at: 144h, value: 2844Mi}, {at: 148h, value: 3042Mi}, {at: 152h, value: 3115Mi}, {at: 156h, value: 3142Mi},
    {at: 160h, value: 3112Mi}, {at: 164h, value: 2981Mi}, {at: 168h, value: 2969Mi},
  ]
