"""The literature that a methods text may cite. A report lists only what its text names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    cited_as: str
    title: str
    source: str
    doi: str


_MEE = "Methods in Ecology and Evolution"
# fmt: off
REFERENCES = (
    Reference("Allouche et al. 2006", "Assessing the accuracy of species distribution models: "
              "prevalence, kappa and the true skill statistic (TSS)",
              "Journal of Applied Ecology 43: 1223–1232", "10.1111/j.1365-2664.2006.01214.x"),
    Reference("Bohl et al. 2019", "A new null model approach to quantify performance and "
              "significance for ecological niche models of species distributions",
              "Journal of Biogeography 46: 1101–1111", "10.1111/jbi.13573"),
    Reference("Breiman 2001", "Random forests", "Machine Learning 45: 5–32",
              "10.1023/A:1010933404324"),
    Reference("Chen & Guestrin 2016", "XGBoost: a scalable tree boosting system",
              "Proceedings of the 22nd ACM SIGKDD International Conference on Knowledge Discovery "
              "and Data Mining: 785–794", "10.1145/2939672.2939785"),
    Reference("Chipman et al. 2010", "BART: Bayesian additive regression trees",
              "The Annals of Applied Statistics 4: 266–298", "10.1214/09-AOAS285"),
    Reference("Crase et al. 2012", "A new method for dealing with residual spatial "
              "autocorrelation in species distribution models", "Ecography 35: 879–888",
              "10.1111/j.1600-0587.2011.07138.x"),
    Reference("Dormann et al. 2013", "Collinearity: a review of methods to deal with it and a "
              "simulation study evaluating their performance", "Ecography 36: 27–46",
              "10.1111/j.1600-0587.2012.07348.x"),
    Reference("Elith et al. 2010", "The art of modelling range-shifting species",
              f"{_MEE} 1: 330–342", "10.1111/j.2041-210X.2010.00036.x"),
    Reference("Friedman 1991", "Multivariate adaptive regression splines",
              "The Annals of Statistics 19: 1–67", "10.1214/aos/1176347963"),
    Reference("Fuglstad et al. 2019", "Constructing priors that penalize the complexity of "
              "Gaussian random fields",
              "Journal of the American Statistical Association 114: 445–452",
              "10.1080/01621459.2017.1415907"),
    Reference("Geurts et al. 2006", "Extremely randomized trees", "Machine Learning 63: 3–42",
              "10.1007/s10994-006-6226-1"),
    Reference("Hirzel et al. 2006", "Evaluating the ability of habitat suitability models to "
              "predict species presences", "Ecological Modelling 199: 142–152",
              "10.1016/j.ecolmodel.2006.05.017"),
    Reference("Isaac et al. 2020", "Data integration for large-scale models of species "
              "distributions", "Trends in Ecology & Evolution 35: 56–67",
              "10.1016/j.tree.2019.08.006"),
    Reference("Lindgren et al. 2011", "An explicit link between Gaussian fields and Gaussian "
              "Markov random fields: the stochastic partial differential equation approach",
              "Journal of the Royal Statistical Society B 73: 423–498",
              "10.1111/j.1467-9868.2011.00777.x"),
    Reference("Linnenbrink et al. 2024", "kNNDM CV: k-fold nearest-neighbour distance matching "
              "cross-validation for map accuracy estimation",
              "Geoscientific Model Development 17: 5897–5912", "10.5194/gmd-17-5897-2024"),
    Reference("Meyer & Pebesma 2021", "Predicting into unknown space? Estimating the area of "
              "applicability of spatial prediction models", f"{_MEE} 12: 1620–1633",
              "10.1111/2041-210X.13650"),
    Reference("Milà et al. 2022", "Nearest neighbour distance matching leave-one-out "
              "cross-validation for map validation", f"{_MEE} 13: 1304–1316",
              "10.1111/2041-210X.13851"),
    Reference("Phillips et al. 2009", "Sample selection bias and presence-only distribution "
              "models: implications for background and pseudo-absence data",
              "Ecological Applications 19: 181–197", "10.1890/07-2153.1"),
    Reference("Phillips et al. 2017", "Opening the black box: an open-source release of Maxent",
              "Ecography 40: 887–893", "10.1111/ecog.03049"),
    Reference("Roberts et al. 2017", "Cross-validation strategies for data with temporal, "
              "spatial, hierarchical, or phylogenetic structure", "Ecography 40: 913–929",
              "10.1111/ecog.02881"),
    Reference("Wood & Fasiolo 2017", "A generalized Fellner-Schall method for smoothing parameter "
              "optimization with application to Tweedie location, scale and shape models",
              "Biometrics 73: 1071–1081", "10.1111/biom.12666"),
    Reference("Zurell et al. 2020", "A standard protocol for reporting species distribution "
              "models", "Ecography 43: 1261–1277", "10.1111/ecog.04960"),
)
# fmt: on


def cited_in(text: str) -> list[Reference]:
    return [one for one in REFERENCES if one.cited_as in text]
